// A gauge field with phases, made ready for the stencil. Each precision is packed on first use, in the smallest form
// that reproduces every link to that precision. All calls are collective.
#pragma once

#include "gauge/link_view.hpp"
#include "gauge/matrix_field.hpp"

namespace qslash {

class Links {
public:
    // No form smaller than `least` is used. The field's halo must be as deep as the links are long.
    Links(const MatrixField& field, const LinkPhases& phases, LinkForm least = LinkForm::su3);

    // For links whose terms are added to those of links of this scale: the smaller they are, the fewer bits they need.
    void accompany(double scale);

    const LinkPhases& phases() const { return phases_; }
    // The stored links times this are the true ones.
    double scale() const { return scale_; }
    LinkForm form(Precision precision) const { return form_[int(precision)]; }
    bool temporal_gauge() const { return t_count_ < field_.lattice().geometry.extent[3]; }
    // For fields of this precision and so many slices.
    LinkView view(Precision precision, int slices);
    void store(void* host) const { field_.store(host, field_.lattice().host, phases_); }

private:
    PhasedLinks source() const { return {field_.view(), phases_, field_.lattice().geometry}; }

    MatrixField field_;
    LinkPhases phases_;
    double scale_ = 1;
    int t_begin_ = 0, t_count_ = 0;
    std::array<LinkForm, 3> form_{};
    std::map<std::pair<Precision, LinkForm>, Memory> packed_;
};

} // namespace qslash
