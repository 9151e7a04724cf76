// Parsed once for the whole suite.
#include "pch/lib.hpp"

#include <complex>
#include <gtest/gtest.h>
