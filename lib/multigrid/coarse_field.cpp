#include "multigrid/coarse_field.hpp"

#include "comm/sums.hpp"

namespace qslash {
namespace {

// Calls f(place in a field on all sites, place in the host's column) for each number.
template <class F>
void for_each_number(const Box& box, int components, const F& f) {
    for (int n = 0; n < box.size(); ++n) {
        const std::int64_t site = box.parity(box.coordinates(n)) * box.sites() + n / 2;
        for (int k = 0; k < components; ++k) f(site * components + k, std::int64_t(n) * components + k);
    }
}

} // namespace

CoarseField::CoarseField(Lattice& lattice, int site_count, int components, int columns)
    : lattice_(&lattice), sites_(site_count), components_(components), columns_(columns) {
    memory_ = lattice.backend.allocate(std::size_t(bytes()));
    lattice.backend.zero(memory_.get(), std::size_t(bytes()));
    view_ = {reinterpret_cast<float*>(memory_.get()), std::int64_t(2) * sites_ * components};
}

CoarseField CoarseField::columns(int first, int count) const {
    CoarseField result = *this;
    result.view_.base = view_.strip(first, 0);
    result.columns_ = count;
    return result;
}

CoarseField CoarseField::part(Sites sites) const {
    CoarseField result = *this;
    result.sites_ = sites_ / 2;
    result.view_.base = view_.strip(0, sites == Sites::odd ? std::int64_t(result.sites_) * strips() : 0);
    return result;
}

void CoarseField::load(const Box& box, const double* host) const {
    std::vector<float> reals(view_.column_stride);
    bool finite = true;
    for (int column = 0; column < columns_; ++column, host += std::int64_t(2) * box.size() * components_) {
        for_each_number(box, components_, [&](std::int64_t i, std::int64_t k) {
            CoarseView{reals.data()}.set(0, i, {float(host[2 * k]), float(host[2 * k + 1])});
        });
        finite = finite && std::ranges::all_of(reals, [](float x) { return std::isfinite(x); });
        lattice_->backend.upload(view_.strip(column, 0), reals.data(), reals.size() * sizeof(float));
    }
    require(!lattice_->comm.any(!finite), "the input field holds NaN or infinity");
}

void CoarseField::store(const Box& box, double* host) const {
    std::vector<float> reals(view_.column_stride);
    for (int column = 0; column < columns_; ++column, host += std::int64_t(2) * box.size() * components_) {
        lattice_->backend.download(reals.data(), view_.strip(column, 0), reals.size() * sizeof(float));
        for_each_number(box, components_, [&](std::int64_t i, std::int64_t k) {
            const Complex<float> z = CoarseView{reals.data()}.get(0, i);
            host[2 * k] = z.re;
            host[2 * k + 1] = z.im;
        });
    }
}

void add(const CoarseField& out, double keep, const Coefficient& coefficient, const CoarseField& in, int count) {
    out.lattice().backend.launch(CombineCoarse{out.view(), in.view(), keep, coefficient, count, out.columns()},
                                 {.sites = out.sites() * out.strips(), .columns = out.columns()},
                                 {"coarse linear combination", (count + (keep != 0 ? 2 : 1)) * out.bytes()});
}

std::vector<Complex64> dots(const CoarseField& a, const CoarseField& b) {
    Backend& backend = a.lattice().backend;
    const Sums sums(backend, a.columns(), 2);
    backend.launch(DotCoarse{a.view(), b.view(), b.columns(), a.strips(), sums.view()},
                   {.sites = a.sites(), .columns = a.columns()}, {"coarse inner product", a.bytes() + b.bytes()});
    std::vector<Complex64> result;
    for (const auto& totals : sums.read()) result.push_back({totals[0], totals[1]});
    return result;
}

void add_diagonal(const CoarseField& columns, Complex64 z, int first) {
    columns.lattice().backend.launch(
        AddDiagonal{columns.view(), columns.components(), first, {float(z.re), float(z.im)}},
        {.sites = columns.sites(), .columns = columns.columns()}, {"coarse diagonal"});
}

} // namespace qslash
