// A gauge field with phases, made ready for the stencil. Each precision is packed on first use, in the smallest form
// that reproduces every link to that precision. All calls are collective.
#pragma once

#include "gauge/link_view.hpp"
#include "gauge/matrix_field.hpp"

namespace qslash {

class TemporalGauge;

class Links {
public:
    // No form smaller than `least` is used. The field's halo must be as deep as the links are long.
    Links(const MatrixField& field, const LinkPhases& phases, LinkForm least = LinkForm::su3,
          const MatrixView& rotation = {});
    // Gauge-transformed links. They are packed at once, since g does not last, and serve only that view.
    static std::shared_ptr<Links> rotated(const MatrixField& field, const LinkPhases& phases, const MatrixView& g,
                                          int slices);

    // For links whose terms are added to those of links of this scale: the smaller they are, the fewer bits they need.
    void accompany(double scale);

    const LinkPhases& phases() const { return phases_; }
    // The stored links times this are the true ones.
    double scale() const { return scale_; }
    LinkForm form(Precision precision) const { return form_[int(precision)]; }
    bool temporal_gauge() const { return t_count_ < field_.lattice().geometry.extent[3]; }
    // For half-precision fields of so many slices. Null if the links have nothing to gain from it.
    TemporalGauge* to_temporal_gauge(int slices);
    // For fields of this precision and so many slices.
    LinkView view(Precision precision, int slices);
    void store(void* host) const { field_.store(host, field_.lattice().host, phases_); }

private:
    PhasedLinks source() const { return {field_.view(), phases_, field_.lattice().geometry, rotation_}; }

    MatrixField field_;
    LinkPhases phases_;
    MatrixView rotation_;
    bool worth_fixing_ = false;
    std::array<std::shared_ptr<TemporalGauge>, 2> fixed_; // for few slices and for many
    double scale_ = 1;
    int t_begin_ = 0, t_count_ = 0;
    std::array<LinkForm, 3> form_{};
    std::map<std::pair<Precision, LinkForm>, Memory> packed_;
};

} // namespace qslash
