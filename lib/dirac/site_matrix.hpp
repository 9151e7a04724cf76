// Matrices that do not connect sites, as operators hold them. They become a SiteTerm at a launch.
#pragma once

#include "dslash/dslash_param.hpp"
#include "gauge/clover.hpp"

namespace qslash {

// For one chirality and slice: (M x)_s = own x_s + previous x_(s -+ 1), cyclically. Upper spins look down the slices.
struct Bidiagonal {
    Complex64 own{1, 0}, previous{};
};
using SliceRule = std::function<Bidiagonal(int chirality, int slice)>;

// numerator times the inverse of denominator, on the slices of a site. Refuses a singular denominator.
class SliceMatrix {
public:
    SliceMatrix(Backend& backend, int slices, const SliceRule& numerator, const SliceRule& denominator = nullptr);
    void describe(SiteTerm& term, Precision precision, bool adjoint) const;

private:
    bool real_ = true;
    int first_start_ = 0;
    std::array<std::array<Memory, 4>, 2> tables_; // [plain, adjoint][precision]
};

// (diagonal + slices + clover) factor, as in SiteTerm. With no parts it is the identity.
struct SiteMatrix {
    std::optional<std::array<Complex64, 2>> diagonal = {}; // for each chirality
    std::shared_ptr<SliceMatrix> slices = {};
    std::shared_ptr<Clover> clover = {}, factor = {};
    bool slices_adjoint = false;

    // z on the upper spins and its conjugate on the lower: Re z + i Im z gamma5.
    static SiteMatrix twist(Complex64 z) { return {std::array{z, conj(z)}}; }
    static SiteMatrix number(double value) { return twist({value, 0}); }

    bool is_identity() const { return !diagonal && !slices && !clover && !factor; }
    std::optional<double> as_number() const;
    SiteMatrix adjoint() const;
    // Adds a twist to a matrix that has no factor.
    SiteMatrix plus(Complex64 z) const;
    SiteTerm term(Precision precision, int parity) const;
};

} // namespace qslash
