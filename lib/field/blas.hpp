// Linear algebra on fields, column by column. Functions that return numbers are collective, and wait for them.
#pragma once

#include "field/field.hpp"

namespace qslash {

// coefficient times field. With a count, the field is the first of that many equal groups of columns, and the
// coefficient's table has an entry for each. A field of one column serves every column of the output.
struct Term {
    Coefficient coefficient;
    Field field;
    int count = 1;
    Coefficient in_second = 0;
};

struct CombineOptions {
    Coefficient keep = 0; // of the output's old value
    PerColumn<int> skip = {};
    SumView sums = {}; // gets |out|^2 and, if there is a partner, <partner, out>
    Field partner = {};
    Field second = {}; // gets the terms times `in_second`, in their precision; the output's must be higher, or double
    bool clear_end_slices = false; // in global t
};

// out = keep out + the sum of up to three terms, which share a precision.
void combine(const Field& out, std::initializer_list<Term> terms, const CombineOptions& options = {});
inline void copy(const Field& out, const Field& in) { combine(out, {{1, in}}); }
// out = keep out + the sum over k < count of coefficient[k] times the k-th group of columns from `in` on.
inline void add(const Field& out, double keep, const Coefficient& coefficient, const Field& in, int count = 1) {
    combine(out, {{coefficient, in.columns(0, out.columns()), count}}, {.keep = keep});
}

// <a, b> for each column of a. If b has fewer columns, they repeat.
std::vector<Complex64> dots(const Field& a, const Field& b);
std::vector<double> norms(const Field& a);
// The sum of the absolute values of the reals, which cannot underflow.
std::vector<double> absolute_sums(const Field& a);
// The sum over sites of |r|^2 / |x|^2, or of 1 where x is 0, except on the end slices of open boundaries.
std::vector<double> heavy_quark_sums(const Field& r, const Field& x, bool open);

// Coefficients from the host: `width` of them for each column.
class Table {
public:
    Table(Lattice& lattice, const std::vector<Complex64>& values, int width = 1)
        : values_(lattice.backend, values), width_(width) {}
    Table(Lattice& lattice, const std::vector<double>& values, int width = 1);
    Coefficient times(double factor) const { return {values_.rows(width_), factor}; }
    operator Coefficient() const { return times(1); }
    Coefficient entry(int k) const { return PerColumn<Complex64>{values_.data() + k, values_.rows(width_).stride}; }

private:
    Array<Complex64> values_;
    int width_;
};

// Multiplies each column by its own number.
inline void scale(const Field& field, const std::vector<double>& factors) {
    combine(field, {}, {.keep = Table(field.lattice(), factors)});
}

} // namespace qslash
