/* A complete host: solves the Wilson system D x = b on its own arrays, and checks the residual itself.
 * It runs on any number of ranks that divides the lattice, on a GPU or on the CPU. */
#include <math.h>
#include <qslash.h>
#include <stdio.h>
#include <stdlib.h>

/* Every rank gets the same status, so all of them leave together. */
static void check(qslash_status status) {
    if (status == QSLASH_SUCCESS) return;
    fprintf(stderr, "qslash: %s\n", qslash_last_error());
    MPI_Finalize();
    exit(EXIT_FAILURE);
}

static double* zeros(size_t complex_numbers) {
    double* array = calloc(2 * complex_numbers, sizeof(double));
    if (!array) MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    return array;
}

/* A real host has its own links. These are diag(e^{ia}, e^{-ia}, 1), with an angle that varies from link to link. */
static void fill_links(double* links, size_t sites) {
    for (size_t link = 0; link < 4 * sites; ++link) {
        double (*u)[3][2] = (double (*)[3][2])(links + 18 * link); /* [row][column][re, im] */
        const double angle = 0.5 * sin((double)link);
        u[0][0][0] = u[1][1][0] = cos(angle);
        u[0][0][1] = sin(angle);
        u[1][1][1] = -sin(angle);
        u[2][2][0] = 1;
    }
}

int main(int argc, char** argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    qslash_context_options options;
    qslash_context_options_init(&options);
    for (int mu = 0; mu < 4; ++mu) options.lattice[mu] = 8;
    qslash_context context;
    qslash_context_info info;
    check(qslash_context_create(MPI_COMM_WORLD, &options, &context));
    check(qslash_context_get_info(context, &info));

    const size_t sites = info.local_volume;
    double *links = zeros(4 * 9 * sites), *b = zeros(12 * sites), *x = zeros(12 * sites), *dx = zeros(12 * sites);
    fill_links(links, sites);
    if (rank == 0) b[0] = 1; /* a point source at the origin, so |b| = 1 */

    qslash_gauge gauge;
    check(qslash_gauge_create(context, &gauge));
    check(qslash_gauge_load(gauge, links));

    qslash_action action;
    qslash_action_init(&action, QSLASH_WILSON);
    action.mass = 0.1;
    qslash_operator op;
    check(qslash_operator_create(gauge, &action, &op));

    qslash_solver_options settings;
    qslash_solver_options_init(&settings);
    settings.tolerance = 1e-10;
    qslash_solver solver;
    qslash_result result;
    check(qslash_solver_create(op, &settings, &solver));
    check(qslash_solve(solver, x, b, 1, &result));

    check(qslash_apply(op, settings.matrix, dx, x, 1));
    double sum = 0;
    for (size_t k = 0; k < 24 * sites; ++k) sum += (b[k] - dx[k]) * (b[k] - dx[k]);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    const double residual = sqrt(sum);
    if (rank == 0) printf("%s: %d iterations, |b - D x| / |b| = %.2e\n", info.device, result.iterations, residual);

    qslash_solver_destroy(&solver);
    qslash_operator_destroy(&op);
    qslash_gauge_destroy(&gauge);
    qslash_context_destroy(&context);
    free(links);
    free(b);
    free(x);
    free(dx);
    MPI_Finalize();
    return residual <= settings.tolerance ? EXIT_SUCCESS : EXIT_FAILURE;
}
