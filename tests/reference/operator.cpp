#include "operator.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/LU>

namespace test {
namespace {

using Dense = Eigen::Matrix<Complex, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
constexpr Complex i{0, 1};

Dense unit(int n) { return Dense::Identity(n, n); }

Dense dense(const Colour& u) { return Eigen::Map<const Dense>(u.entries.data(), 3, 3); }

// The index of a is the slower one.
Dense kron(const Dense& a, const Dense& b) {
    Dense product(a.rows() * b.rows(), a.cols() * b.cols());
    for (int row = 0; row < product.rows(); ++row)
        for (int col = 0; col < product.cols(); ++col)
            product(row, col) = a(row / b.rows(), col / b.cols()) * b(row % b.rows(), col % b.cols());
    return product;
}

Dense gamma_matrix(int mu) {
    switch (mu) {
    case 0:
        return Dense{{0, 0, 0, i}, {0, 0, i, 0}, {0, -i, 0, 0}, {-i, 0, 0, 0}};
    case 1:
        return Dense{{0, 0, 0, -1}, {0, 0, 1, 0}, {0, 1, 0, 0}, {-1, 0, 0, 0}};
    case 2:
        return Dense{{0, 0, i, 0}, {0, 0, 0, -i}, {-i, 0, 0, 0}, {0, i, 0, 0}};
    default:
        return Dense{{0, 0, 1, 0}, {0, 0, 0, 1}, {1, 0, 0, 0}, {0, 1, 0, 0}};
    }
}

Dense product(const Dense& a, const Dense& b) { return a * b; }

Dense gamma5_matrix() {
    return product(product(gamma_matrix(0), gamma_matrix(1)), product(gamma_matrix(2), gamma_matrix(3)));
}

// out += matrix in, where each entry of the matrix multiplies `width` consecutive numbers.
void add_product(Complex* out, const Dense& matrix, bool dagger, const Complex* in, Eigen::Index width) {
    for (int row = 0; row < matrix.rows(); ++row)
        for (int col = 0; col < matrix.cols(); ++col) {
            const Complex entry = dagger ? std::conj(matrix.coeff(col, row)) : matrix.coeff(row, col);
            if (entry == 0.0) continue;
            for (int k = 0; k < width; ++k) out[row * width + k] += entry * in[col * width + k];
        }
}

// Half the sites of a field on one parity are zero, and skipping them halves the time.
bool is_zero(const Complex* first, std::size_t count) {
    return std::all_of(first, first + count, [](Complex z) { return z == 0.0; });
}

// ---- Wilson-like actions ----

// The 12 x 12 site term without its twist.
Dense hermitian_site_term(const Links& u, const qslash_action& action, const Coordinates& x) {
    double diagonal = action.mass + 1 + 3 / action.xi;
    if (action.open_boundaries != 0 && (x[3] == 1 || x[3] == u.extents[3] - 2)) diagonal += action.cf - 1;
    Dense a = diagonal * unit(12);
    for (int mu = 0; mu < 4; ++mu)
        for (int nu = mu + 1; nu < 4; ++nu) {
            const double csw = nu == 3 ? action.csw_temporal : action.csw_spatial;
            if (csw == 0) continue;
            a -= csw / 2 * kron(product(gamma_matrix(mu), gamma_matrix(nu)), dense(field_strength(u, x, mu, nu)));
        }
    return a;
}

Dense twisted(const Dense& hermitian, const qslash_action& action) {
    static const Dense gamma5 = kron(gamma5_matrix(), unit(3));
    const Dense twist = i * action.mu * gamma5;
    if (action.kind != QSLASH_DOUBLET) return hermitian + twist;
    const Dense tau1{{0, 1}, {1, 0}}, tau3{{1, 0}, {0, -1}};
    return kron(unit(2), hermitian) + kron(tau3, twist) - action.epsilon * kron(tau1, unit(12));
}

// ---- Domain walls, as matrices in (slice, spin) ----

Dense fifth_hop(const qslash_action& action) {
    const int ls = action.ls;
    Dense from_above = Dense::Zero(ls, ls), from_below = Dense::Zero(ls, ls);
    for (int s = 0; s < ls; ++s) {
        from_above(s, (s + 1) % ls) = s == ls - 1 ? -action.mass : 1;
        from_below(s, (s + ls - 1) % ls) = s == 0 ? -action.mass : 1;
    }
    return kron(from_above, (unit(4) - gamma5_matrix()) / 2) + kron(from_below, (unit(4) + gamma5_matrix()) / 2);
}

// b + c L, on which D_W acts.
Dense mobius_factor(const qslash_action& action) {
    if (action.kind == QSLASH_DOMAIN_WALL) return unit(4 * action.ls);
    Dense b = unit(action.ls), c = unit(action.ls);
    for (int s = 0; s < action.ls; ++s) {
        b(s, s) = {action.b5[s][0], action.b5[s][1]};
        c(s, s) = {action.c5[s][0], action.c5[s][1]};
    }
    return kron(b, unit(4)) + product(kron(c, unit(4)), fifth_hop(action));
}

// ---- Staggered actions ----

// V (V^dagger V)^(-1/2).
Colour projected_to_u3(const Colour& v) {
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXcd> square(Eigen::MatrixXcd(dense(adjoint(v) * v)));
    Colour vectors, inverse_roots;
    for (int k = 0; k < 3; ++k) {
        inverse_roots(k, k) = 1 / std::sqrt(square.eigenvalues()[k]);
        for (int row = 0; row < 3; ++row) vectors(row, k) = square.eigenvectors()(row, k);
    }
    return v * vectors * inverse_roots * adjoint(vectors);
}

double eta(const Coordinates& x, int mu) {
    const std::array exponent{x[3], x[3] + x[0], x[3] + x[0] + x[1], 0};
    return exponent[mu] % 2 == 0 ? 1 : -1;
}

FatLinks with_eta(const Links& fat, const Links& thin, double naik_weight) {
    return {make_links(fat.extents, [&](const Coordinates& x, int mu) { return eta(x, mu) * fat.at(x, mu); }),
            make_links(thin.extents, [&](const Coordinates& x, int mu) {
                return eta(x, mu) * naik_weight * thin.along(x, {{mu, +1}, {mu, +1}, {mu, +1}});
            })};
}

Shape shape_of(const Extents& extents, const qslash_action& action) {
    if (is_staggered(action)) return {extents, 3, 1};
    if (is_domain_wall(action)) return {extents, 12, action.ls};
    return {extents, 12, action.kind == QSLASH_DOUBLET ? 2 : 1};
}

} // namespace

Links with_boundary(const Links& u, const qslash_action& action) {
    return make_links(u.extents, [&](const Coordinates& x, int mu) {
        if (x[mu] != u.extents[mu] - 1) return u.at(x, mu);
        if (mu == 3 && action.open_boundaries != 0) return Colour{};
        return Complex(action.boundary[mu][0], action.boundary[mu][1]) * u.at(x, mu);
    });
}

FatLinks fat_links(const Links& u, const qslash_action& action) {
    const Links thin = with_boundary(u, action);
    if (action.kind == QSLASH_STAGGERED) return with_eta(thin, thin, 0);
    if (action.kind == QSLASH_ASQTAD) {
        const double t = 1 / (action.u0 * action.u0);
        return with_eta(fattened(thin, {5. / 8, t / 16, t * t / 64, t * t * t / 384, -t * t / 16}), thin, -t / 24);
    }
    const double epsilon = action.naik_epsilon;
    const Links v = fattened(thin, {1. / 8, 1. / 16, 1. / 64, 1. / 384, 0});
    const Links w = make_links(v.extents, [&](const Coordinates& x, int mu) { return projected_to_u3(v.at(x, mu)); });
    return with_eta(fattened(w, {1 + epsilon / 8, 1. / 16, 1. / 64, 1. / 384, -1. / 8}), w, -(1 + epsilon) / 24);
}

Array packed_clover(const Links& u, const qslash_action& action) {
    const Links links = with_boundary(u, action);
    Array packed;
    for (std::size_t site = 0; site < volume(u.extents); ++site) {
        const Dense a = hermitian_site_term(links, action, coordinates_of(u.extents, site));
        for (const int first : {0, 6}) {
            for (int k = first; k < first + 6; k += 2) packed.emplace_back(a(k, k).real(), a(k + 1, k + 1).real());
            for (int col = first; col < first + 6; ++col)
                for (int row = col + 1; row < first + 6; ++row) packed.push_back(a(row, col));
        }
    }
    return packed;
}

Array gamma(int mu, const Array& field) {
    const Dense matrix = gamma_matrix(mu);
    Array result(field.size());
    for (std::size_t k = 0; k < field.size(); k += 12) add_product(&result[k], matrix, false, &field[k], 3);
    return result;
}

// Every action is D = A + H B, with A and B dense on each site, and H a list of legs between sites. Adjoints come from
// transposing those, not from any identity. All functions take one column.
class Reference::Terms {
public:
    Terms(const Links& u, const qslash_action& action) : action_(action), shape_(shape_of(u.extents, action)) {
        if (is_staggered(action)) {
            build_staggered(fat_links(u, action));
            return;
        }
        const Links links = with_boundary(u, action);
        build_wilson_hop(links);
        if (is_domain_wall(action)) {
            const Dense factor = mobius_factor(action);
            a_ = {(1 + 3 / action.xi - action.m5) * factor + unit(4 * action.ls) - fifth_hop(action)};
            b_ = {-0.5 * factor};
        } else {
            for (std::size_t site = 0; site < volume(u.extents); ++site)
                a_.push_back(twisted(hermitian_site_term(links, action, coordinates_of(u.extents, site)), action));
            b_ = {-0.5 * unit(1)};
        }
        for (const Dense& a : a_) a_inverse_.emplace_back(a.inverse());
    }

    Array interior(const Array& field) const {
        return action_.open_boundaries != 0 ? without_end_slices(shape_, field) : field;
    }

    Array apply(const qslash_matrix& matrix, const Array& in) const {
        if (matrix.variant == QSLASH_NORMAL) return form(matrix, true, form(matrix, false, in));
        return form(matrix, matrix.variant == QSLASH_ADJOINT, in);
    }

    Array inverse_site_term(const Array& in, bool dagger) const { return on_each_site(a_inverse_, dagger, in); }
    double log_determinant(std::size_t site) const { return std::log(std::abs(a_.at(site).determinant())); }

private:
    struct Leg {
        std::size_t to, from;
        std::size_t spin; // index into spins_
        Colour colour;
    };

    // The legs forward from x over `length` sites, and back again.
    void add_legs(const Coordinates& x, int mu, int length, const Colour& link, std::size_t forward_spin) {
        const std::size_t here = site_at(shape_.extents, x);
        const std::size_t there = site_at(shape_.extents, shifted(shape_.extents, x, mu, length));
        legs_.push_back({here, there, forward_spin, link});
        legs_.push_back({there, here, forward_spin + 1, adjoint(link)});
    }

    void build_wilson_hop(const Links& u) {
        for (int mu = 0; mu < 4; ++mu) {
            const double weight = mu == 3 ? 1 : 1 / action_.xi;
            spins_.emplace_back(weight * (unit(4) - gamma_matrix(mu)));
            spins_.emplace_back(weight * (unit(4) + gamma_matrix(mu)));
            for (std::size_t site = 0; site < volume(u.extents); ++site) {
                const Coordinates x = coordinates_of(u.extents, site);
                add_legs(x, mu, 1, u.at(x, mu), spins_.size() - 2);
            }
        }
    }

    // eta_mu does not depend on x_mu, so the backward legs can take it from the link.
    void build_staggered(const FatLinks& links) {
        spins_ = {unit(1), -unit(1)};
        for (std::size_t site = 0; site < volume(shape_.extents); ++site)
            for (int mu = 0; mu < 4; ++mu) {
                const Coordinates x = coordinates_of(shape_.extents, site);
                add_legs(x, mu, 1, links.fat.at(x, mu), 0);
                add_legs(x, mu, 3, links.lng.at(x, mu), 0);
            }
        a_ = {2 * action_.mass * unit(1)};
        a_inverse_ = {unit(1) / (2 * action_.mass)};
        b_ = {unit(1)};
    }

    // A single matrix serves every site. One that is smaller than the site acts on its slower indices.
    Array on_each_site(const std::vector<Dense>& matrices, bool dagger, const Array& in) const {
        const int n = shape_.components;
        Array out(in.size()), before(shape_.slices * n), after;
        for (std::size_t site = 0; site < volume(shape_.extents); ++site) {
            const Dense& matrix = matrices[site % matrices.size()];
            for (int s = 0; s < shape_.slices; ++s) std::copy_n(&in[shape_.index(s, site, 0)], n, &before[s * n]);
            if (is_zero(before.data(), before.size())) continue;
            after.assign(before.size(), 0);
            add_product(after.data(), matrix, dagger, before.data(), std::ssize(before) / matrix.rows());
            for (int s = 0; s < shape_.slices; ++s) std::copy_n(&after[s * n], n, &out[shape_.index(s, site, 0)]);
        }
        return out;
    }

    Array hop(bool dagger, const Array& in) const {
        Array out(in.size());
        for (const Leg& leg : legs_) {
            const Colour colour = dagger ? adjoint(leg.colour) : leg.colour;
            for (int s = 0; s < shape_.slices; ++s) {
                const Complex* from = &in[shape_.index(s, dagger ? leg.to : leg.from, 0)];
                if (is_zero(from, shape_.components)) continue;
                std::array<Complex, 12> moved;
                for (int k = 0; k < shape_.components; k += 3)
                    for (int row = 0; row < 3; ++row)
                        moved[k + row] =
                            colour(row, 0) * from[k] + colour(row, 1) * from[k + 1] + colour(row, 2) * from[k + 2];
                Complex* to = &out[shape_.index(s, dagger ? leg.from : leg.to, 0)];
                add_product(to, spins_[leg.spin], dagger, moved.data(), 3);
            }
        }
        return interior(out);
    }

    // The blocks of D that join the parities.
    Array off_diagonal(bool dagger, const Array& in) const {
        return dagger ? on_each_site(b_, true, hop(true, in)) : hop(false, on_each_site(b_, false, in));
    }

    Array asymmetric_schur(bool dagger, const Array& in) const {
        return on_each_site(a_, dagger, in) - off_diagonal(dagger, inverse_site_term(off_diagonal(dagger, in), dagger));
    }

    Array form(const qslash_matrix& matrix, bool dagger, const Array& in) const {
        if (matrix.form == QSLASH_FULL) return on_each_site(a_, dagger, in) + off_diagonal(dagger, in);
        if (matrix.form == QSLASH_HOP) return hop(dagger, in);
        if (is_staggered(action_))
            return (4 * action_.mass * action_.mass + matrix.real_shift) * in - hop(dagger, hop(dagger, in));
        if (matrix.form == QSLASH_SCHUR_ASYMMETRIC)
            return asymmetric_schur(dagger, in) + matrix.real_shift * in +
                   (dagger ? -i : i) * matrix.twisted_shift * gamma5(in);
        return dagger ? asymmetric_schur(true, inverse_site_term(in, true))
                      : inverse_site_term(asymmetric_schur(false, in), false);
    }

    qslash_action action_;
    Shape shape_;
    std::vector<Dense> a_, a_inverse_, b_, spins_;
    std::vector<Leg> legs_;
};

Reference::Reference(const Links& u, const qslash_action& action)
    : shape_(shape_of(u.extents, action)), terms_(std::make_shared<Terms>(u, action)) {}

Array Reference::domain_part(const qslash_matrix& matrix, const Array& field) const {
    return terms_->interior(restricted(shape_, field, input_sites(matrix)));
}

Array Reference::apply(const qslash_matrix& matrix, const Array& in) const {
    Array out;
    for (int k = 0; k < column_count(shape_, in); ++k)
        append(out, terms_->apply(matrix, domain_part(matrix, column(shape_, in, k))));
    return out;
}

Array Reference::inverse_site_term(const Array& in) const { return terms_->inverse_site_term(in, false); }

double Reference::trace_log(qslash_sites parity) const {
    double sum = 0;
    for (std::size_t site = 0; site < volume(shape_.extents); ++site)
        if (parity_of(coordinates_of(shape_.extents, site)) == static_cast<int>(parity))
            sum += terms_->log_determinant(site);
    return sum;
}

std::vector<double> Reference::eigenvalues(const qslash_matrix& matrix) const {
    const Array mask = domain_part(matrix, Array(shape_.size(), 1.0));
    std::vector<std::size_t> basis;
    for (std::size_t k = 0; k < mask.size(); ++k)
        if (mask[k] != 0.0) basis.push_back(k);

    Eigen::MatrixXcd entries(basis.size(), basis.size());
    for (int col = 0; col < entries.cols(); ++col) {
        Array direction(shape_.size());
        direction[basis[col]] = 1;
        const Array image = apply(matrix, direction);
        for (int row = 0; row < entries.rows(); ++row) entries(row, col) = image[basis[row]];
    }
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXcd> solver(entries, Eigen::EigenvaluesOnly);
    return {solver.eigenvalues().begin(), solver.eigenvalues().end()};
}

} // namespace test
