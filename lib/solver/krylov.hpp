// A Krylov method, in a low precision, on a batch. It adds to a double-precision solution, and pauses from time to
// time for its residual to be replaced by the true one ("reliable updates"). No column's bits depend on another's.
#pragma once

#include "field/blas.hpp"
#include "field/replay.hpp"
#include "solver/steps.hpp"
#include "solver/system.hpp"
#include "solver/trail.hpp"

namespace qslash {

// What a column should do until its next pause.
struct Plan {
    bool retired;
    double reduction; // of the residual's norm, at which it would be done
    int iterations;   // at most
    bool unbroken;    // with no pause on the way
};

class Krylov {
public:
    // The residual is replaced at least every `period` iterations.
    Krylov(System& system, Precision precision, int sum_count, int period);
    virtual ~Krylov() { lattice_.backend.postponed = nullptr; } // a failure may have left a step behind
    Krylov(const Krylov&) = delete;
    Krylov& operator=(const Krylov&) = delete;

    // Goes on from the true residual. Returns, for each column, whether the iterated one had lost touch with it.
    std::vector<bool> resume(const Field& x, const Field& residual, const std::vector<Plan>& plans);
    // A few iterations, after which x and `columns` are up to date.
    virtual void round(const Field& x) = 0;

    // Whether a column that has paused would go faster with the successor, which adds a long polynomial or drops it.
    virtual bool is_slow(int /*column*/) const { return false; }
    // Makes that method. It outlives this one, so that the two need not hold their fields at once.
    virtual std::function<std::unique_ptr<Krylov>(System&)> successor() const { return {}; }

    std::vector<Column> columns;

protected:
    struct Taken {
        double r2;
        Complex64 overlap = {};
        int iterations = 0; // spent on improving it first
        bool lost = false;
    };
    // Copies the residual.
    virtual std::vector<Taken> take_residual(const Field& x, const Field& residual, const std::vector<Plan>& plans) = 0;
    // Sets the first direction: a continuation of the old ones if `smooth`, or else the residual itself.
    virtual void turn(Column& column, const Taken& taken, bool smooth) = 0;
    // The norms and overlaps that a linear combination has summed.
    std::vector<Taken> read_sums() const;

    // A number of columns that includes all that are running. Stencils on fewer columns are faster than skipping some.
    static int width(const std::vector<Column>& batch);
    // Queues iterations(width), and reads the columns back.
    void run_round(const std::function<void(int)>& iterations);
    void step(Phase phase, int slot, bool ends_round = false) const;
    // Weights that pick one group of a ring for each column; none if the place is negative.
    Table pick(int ring_size, const std::function<int(int column)>& place) const;
    // Skip flags for the columns that are not wanted.
    std::vector<int> all_but(const std::function<bool(int column)>& wanted) const;
    // Then rings are short, which takes a few more passes over the fields and saves a tenth of the memory.
    bool has_large_fields() const;
    Field make_field(int groups = 1) const;
    Field group(const Field& field, int k) const { return field.columns(k * int(columns.size()), int(columns.size())); }

    void keep_trail(int rounds_in_stretch);
    // Removes from the error what lies along the trail, if there is one, and updates the residual r of map + shift.
    void retrace(const Map& map, const Coefficient& minus_shift, const Field& x, const Field& r, const Field& scratch,
                 const std::function<bool(int column)>& wanted);

    // A member of Column, in back-end memory.
    template <class T>
    PerColumn<T> each(const T& member_of_first) const {
        const auto offset =
            reinterpret_cast<const char*>(&member_of_first) - reinterpret_cast<const char*>(columns.data());
        return {reinterpret_cast<const T*>(reinterpret_cast<const char*>(state_.data()) + offset), sizeof(Column)};
    }
    PerColumn<int> paused() const { return each(columns[0].paused); }
    PerColumn<int> resting() const { return each(columns[0].resting); }

    Lattice& lattice_;
    Layout layout_;
    Array<Column> state_;
    Sums sums_;
    std::optional<Trail> trail_;

private:
    int period_;
    std::map<int, Replay> rounds_; // by width
};

class ShiftFollowers;
// Sets out to roughly the inverse of the matrix times in.
using Preconditioner = std::function<void(const Field& out, const Field& in)>;

std::unique_ptr<Krylov> make_cg(System& system, Precision precision, ShiftFollowers* followers = nullptr);
// `tops` bounds the eigenvalues of F^dagger F, for each column.
std::unique_ptr<Krylov> make_polynomial_cg(System& system, const std::vector<double>& tops);
std::unique_ptr<Krylov> make_bicgstab(System& system, Precision precision);
std::unique_ptr<Krylov> make_gcr(System& system, Precision precision, const Preconditioner& preconditioner);

} // namespace qslash
