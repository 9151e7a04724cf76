/* Calls before MPI_Init and after MPI_Finalize are refused, and handles may be destroyed after it. This needs a
 * process of its own. The lattice is large enough to go to a GPU, if there is one. */
#include <qslash.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition)
#define EXPECT_OK(call) EXPECT((call) == QSLASH_SUCCESS)
#define EXPECT_REFUSED(call)                                                                                           \
    EXPECT((call) == QSLASH_INVALID_ARGUMENT && strstr(qslash_last_error(), "MPI is not running"))

static void expect(int condition, const char* text) {
    if (condition) return;
    fprintf(stderr, "failed: %s; the last error is \"%s\"\n", text, qslash_last_error());
    exit(EXIT_FAILURE);
}

int main() {
    qslash_context_options options;
    qslash_action action;
    qslash_solver_options solver_options;
    qslash_context_options_init(&options);
    qslash_action_init(&action, QSLASH_WILSON);
    qslash_solver_options_init(&solver_options);
    for (int mu = 0; mu < 4; ++mu) options.lattice[mu] = mu < 3 ? 8 : 16;
    options.tune = 0;
    action.mass = 2;

    qslash_context context, second;
    qslash_gauge gauge;
    qslash_operator op;
    qslash_solver solver;
    qslash_field x, b;
    qslash_file_info info;
    EXPECT_REFUSED(qslash_context_create(MPI_COMM_WORLD, &options, &context));
    MPI_Init(nullptr, nullptr);
    EXPECT_OK(qslash_context_create(MPI_COMM_WORLD, &options, &context));
    EXPECT_OK(qslash_gauge_create(context, &gauge));
    EXPECT_OK(qslash_operator_create(gauge, &action, &op));
    EXPECT_OK(qslash_solver_create(op, &solver_options, &solver));
    EXPECT_OK(qslash_field_create(op, QSLASH_ALL_SITES, 1, QSLASH_DOUBLE, &x));
    EXPECT_OK(qslash_field_create(op, QSLASH_ALL_SITES, 1, QSLASH_DOUBLE, &b));
    EXPECT_OK(qslash_field_formula(b, 1));
    EXPECT_OK(qslash_solve_field(solver, x, b, nullptr));
    EXPECT_OK(qslash_apply_field(op, solver_options.matrix, b, x)); /* which a GPU may not have finished */
    MPI_Finalize();

    EXPECT_REFUSED(qslash_solve_field(solver, x, b, nullptr));
    EXPECT_REFUSED(qslash_context_synchronize(context));
    EXPECT_REFUSED(qslash_context_create(MPI_COMM_WORLD, &options, &second));
    EXPECT_REFUSED(qslash_context_create_fortran(0, &options, &second));
    EXPECT_REFUSED(qslash_file_probe(MPI_COMM_WORLD, "file", nullptr, &info));
    qslash_context_destroy(&context);
    qslash_gauge_destroy(&gauge);
    qslash_operator_destroy(&op);
    qslash_solver_destroy(&solver);
    qslash_field_destroy(&x);
    qslash_field_destroy(&b);
    EXPECT(!context && !second && !gauge && !op && !solver && !x && !b);
    return EXIT_SUCCESS;
}
