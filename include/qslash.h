/* qslash: lattice QCD Dirac operators and solvers for GPUs and CPUs. This is the whole public API (C99).
 *
 * Calls. A call that returns a qslash_status is collective over the context's communicator: every rank makes it with
 * the same options, and every rank gets the same status. Nothing aborts, exits or prints unasked. Handles may be
 * destroyed in any order and at any time; destroying one nulls the caller's pointer.
 *
 * A struct that starts with `size` is filled by its _init macro. It grows only at its end, and a newer library keeps
 * the defaults of the members that the host was compiled without.
 *
 * Host arrays hold this rank's sub-lattice, complex numbers as (re, im). On the GPU back end any of them may be in that
 * GPU's memory. Until qslash_context_set_layout says otherwise they have double precision and, last index fastest:
 *
 *     site      x + Lx (y + Ly (z + Lz t)) in local coordinates; a field on one parity uses site / 2
 *     links     [site][mu = x, y, z, t][row][column]
 *     fermions  [column][slice][site][component]
 *
 * A column is one right-hand side. A slice is a flavour of the doublet or a fifth coordinate; other actions have one.
 * A component is 3 spin + colour in the DeGrand-Rossi basis, or the colour for staggered actions.
 * The operators are defined in docs/operators.md. */
#ifndef QSLASH_H
#define QSLASH_H

#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define QSLASH_API __attribute__((visibility("default")))

#define QSLASH_MAX_COLUMNS 8192

/* ---- Statuses ---- */

typedef enum {
    QSLASH_SUCCESS = 0,
    QSLASH_INVALID_ARGUMENT,
    QSLASH_FILE_ERROR,
    QSLASH_OUT_OF_MEMORY,
    QSLASH_DEVICE_ERROR,
    QSLASH_NOT_CONVERGED, /* a column missed its tolerance; the solution and results are still filled in */
    QSLASH_INTERNAL_ERROR
} qslash_status;

/* The cause of the last failure on this thread. */
QSLASH_API const char* qslash_last_error(void);
QSLASH_API const char* qslash_version(void);

/* ---- Context: a lattice spread over the ranks of a communicator, on one back end ---- */

typedef struct qslash_context_s* qslash_context;

typedef enum {
    QSLASH_BACKEND_AUTO = 0, /* the GPU if every rank has one and the lattice is large enough to gain from it */
    QSLASH_BACKEND_CPU,
    QSLASH_BACKEND_GPU
} qslash_backend;

typedef enum { QSLASH_SIMD_AUTO = 0, QSLASH_SIMD_PORTABLE, QSLASH_SIMD_AVX2, QSLASH_SIMD_AVX512 } qslash_simd;

typedef enum {
    QSLASH_TRANSPORT_AUTO = 0, /* the fastest that works, found by timing */
    QSLASH_TRANSPORT_STAGED,   /* GPU: through pinned host memory */
    QSLASH_TRANSPORT_MPI,      /* MPI gets the back end's own buffers; on a GPU it must be CUDA-aware */
    QSLASH_TRANSPORT_DIRECT /* kernels write into their own rank's ghosts, and over CUDA IPC into those on the node */
} qslash_transport;

typedef enum {
    QSLASH_SILENT = 0,
    QSLASH_VERBOSE, /* set-up, tuning and solver progress, on standard error of rank 0 */
    QSLASH_DEBUG    /* also the DslashParam of every stencil launch */
} qslash_verbosity;

typedef struct {
    size_t size;
    int lattice[4];  /* global extents x, y, z, t */
    int grid[4];     /* ranks in each direction; an entry of 0 (the default) is chosen */
    int position[4]; /* this rank's place in a grid that is given in full; all -1 (the default) counts x fastest */
    qslash_backend backend;
    qslash_simd simd; /* the CPU back end's instruction set; one that the CPU lacks is refused */
    int device;       /* CUDA device number; -1 (the default) deals the devices out to the ranks of a node */
    qslash_verbosity verbosity;
    int tune;                   /* time launch shapes on first use (default 1); results never depend on it */
    const char* tune_cache;     /* folder for tuning results; NULL is $XDG_CACHE_HOME/qslash, "" keeps nothing */
    int profile;                /* time every kernel, which slows small lattices (default 0) */
    int self_exchange[4];       /* exchange halos in this direction even with one rank in it (default 0) */
    qslash_transport transport; /* of halos; results never depend on it */
} qslash_context_options;

typedef struct {
    int lattice[4], grid[4];
    int local[4], origin[4]; /* this rank's extents, and the global coordinates of its first site */
    size_t local_volume;
    qslash_backend backend; /* CPU or GPU */
    int threads;            /* that this rank runs on the CPU */
    char device[128];       /* the GPU's name, or the CPU's with its instruction set and thread count */
} qslash_context_info;

/* One kernel's totals on this rank. Bytes are the least traffic: each operand moved once. */
typedef struct {
    char name[64];
    int64_t calls;
    double seconds, bytes, flops;
} qslash_profile_entry;

QSLASH_API void qslash_context_options_init_sized(qslash_context_options* options, size_t size);
#define qslash_context_options_init(options) qslash_context_options_init_sized(options, sizeof(qslash_context_options))
QSLASH_API qslash_status qslash_context_create(MPI_Comm comm, const qslash_context_options* options,
                                               qslash_context* context);
QSLASH_API qslash_status qslash_context_get_info(qslash_context context, qslash_context_info* info);
/* Arrays in GPU memory are touched only after the work that the host has queued on this cudaStream_t, which starts as
 * NULL, the legacy default stream. A call has finished with its arrays when it returns. The CPU back end refuses. */
QSLASH_API qslash_status qslash_context_set_stream(qslash_context context, void* stream);
/* Waits for queued work. Only qslash_apply_field returns before its work is done. */
QSLASH_API qslash_status qslash_context_synchronize(qslash_context context);
/* Gives back the device memory that is kept between calls for reuse. */
QSLASH_API qslash_status qslash_context_release_workspace(qslash_context context);
/* Sets *count to the number of kernels that have run, and fills up to `capacity` entries, longest time first. */
QSLASH_API qslash_status qslash_context_get_profile(qslash_context context, qslash_profile_entry* entries, int capacity,
                                                    int* count);
QSLASH_API void qslash_context_destroy(qslash_context* context);

/* ---- Layouts: how the host keeps its arrays. The back end converts them as it reads and writes. ---- */

typedef enum { QSLASH_PRECISION_AUTO = 0, QSLASH_HALF, QSLASH_SINGLE, QSLASH_DOUBLE } qslash_precision;

/* With n the lexicographic number of a site, the other orders put it at n / 2 within the half for its parity. */
typedef enum { QSLASH_LEXICOGRAPHIC = 0, QSLASH_EVEN_ODD, QSLASH_ODD_EVEN } qslash_site_order;

typedef enum { QSLASH_DEGRAND_ROSSI = 0, QSLASH_UKQCD, QSLASH_CHIRAL /* tmLQCD's */ } qslash_basis;

typedef enum {
    QSLASH_HOST_DEFAULT = 0,
    QSLASH_HOST_MILC,
    QSLASH_HOST_QDP,
    QSLASH_HOST_CPS,
    QSLASH_HOST_TMLQCD
} qslash_host;

typedef struct {
    qslash_site_order order;
    int directions[4]; /* of a site's links, in their order */
    int transposed;    /* [column][row] */
    int separate;      /* an argument is an array of four pointers, each to [site][3][3] */
    size_t site_bytes; /* from a site to the next, for links inside a larger struct; 0 leaves no gaps */
    /* Phases that the host has folded into its gauge field. Loading takes them out and storing puts them back, so the
     * action still states its own. Fat and long links always include theirs. */
    int staggered_phases;
    double boundary[4][2];
} qslash_link_layout;

typedef struct {
    qslash_site_order order; /* also of the clover term */
    qslash_basis basis;
    int spin_fastest; /* a component is 4 colour + spin */
    int separate;     /* an argument is an array of pointers, [column][slice], each to [site][component] */
    int full_size;    /* a field on one parity has room for all sites; the other parity is ignored, and left as it is */
} qslash_fermion_layout;

typedef struct {
    size_t size;
    qslash_precision precision; /* QSLASH_SINGLE or QSLASH_DOUBLE */
    int axes[4];                /* the directions that number sites lexicographically, fastest first */
    qslash_link_layout links;
    qslash_fermion_layout fermions;
} qslash_layout;

QSLASH_API void qslash_layout_init_sized(qslash_layout* layout, qslash_host host, size_t size);
#define qslash_layout_init(layout, host) qslash_layout_init_sized(layout, host, sizeof(qslash_layout))
/* Describes every `void*` array of later calls on this context and on what is made from it. A change is cheap. */
QSLASH_API qslash_status qslash_context_set_layout(qslash_context context, const qslash_layout* layout);

/* ---- Gauge fields. Operators notice every change and rebuild what they derived from the links. ---- */

typedef struct qslash_gauge_s* qslash_gauge;

/* A new field has unit links. */
QSLASH_API qslash_status qslash_gauge_create(qslash_context context, qslash_gauge* gauge);
/* Links are used as given, never reunitarised. A call that fails leaves the field as it was. */
QSLASH_API qslash_status qslash_gauge_load(qslash_gauge gauge, const void* links);
QSLASH_API qslash_status qslash_gauge_store(qslash_gauge gauge, void* links);
/* Links that any code can rebuild from the seed, on any number of ranks. */
QSLASH_API qslash_status qslash_gauge_formula(qslash_gauge gauge, uint64_t seed);
/* Sweeps of the quenched Wilson action, each one heatbath and four overrelaxation passes. The random numbers depend on
 * the seed and on the sweep's number, counted from first_sweep, and not on the process grid. */
QSLASH_API qslash_status qslash_gauge_heatbath(qslash_gauge gauge, double beta, uint64_t seed, int first_sweep,
                                               int sweeps);
/* The weight of each path in a fat link, and of the three links in a row that make a long link. */
typedef struct {
    double link, three_staple, five_staple, seven_staple, lepage, naik;
} qslash_paths;

/* One level of smearing, of links that need not be unitary. `lng` may be NULL, and `fat` may be `gauge` itself. */
QSLASH_API qslash_status qslash_gauge_smear(qslash_gauge gauge, const qslash_paths* paths, qslash_gauge fat,
                                            qslash_gauge lng);
/* Projects each link V onto U(3), as V (V^dagger V)^(-1/2). */
QSLASH_API qslash_status qslash_gauge_project(qslash_gauge gauge);
/* The mean of Re tr P / 3. */
QSLASH_API qslash_status qslash_gauge_plaquette(qslash_gauge gauge, double* plaquette);
/* The same over the planes without t, and over those with it. */
QSLASH_API qslash_status qslash_gauge_plaquette_parts(qslash_gauge gauge, double* spatial, double* temporal);
QSLASH_API void qslash_gauge_destroy(qslash_gauge* gauge);

/* ---- Files ---- */

typedef enum { QSLASH_FILE_ILDG = 0, QSLASH_FILE_NERSC } qslash_file_format;

typedef struct {
    char format[16]; /* "nersc", "ildg", "scidac", "milc" or "openqcd" */
    int lattice[4];
    int bits;                        /* 32 or 64 */
    int has_checksum, has_plaquette; /* what qslash_gauge_read will verify */
} qslash_file_info;

/* Reads a gauge file's header. `lattice` may be NULL unless the file states no extents; if given, it must match. */
QSLASH_API qslash_status qslash_file_probe(MPI_Comm comm, const char* path, const int* lattice, qslash_file_info* info);
/* Recognises the format by content, and verifies the checksum and plaquette that the file states. */
QSLASH_API qslash_status qslash_gauge_read(qslash_gauge gauge, const char* path);
/* Files are written in double precision, and appear whole or not at all. */
QSLASH_API qslash_status qslash_gauge_write(qslash_gauge gauge, const char* path, qslash_file_format format);
/* SciDAC files of `records` whole-lattice fields of complex components, [record][site][component] in the default
 * layout and in host memory. */
QSLASH_API qslash_status qslash_scidac_write(qslash_context context, const char* path, const double* data,
                                             int components, int records, const char* description);
QSLASH_API qslash_status qslash_scidac_read(qslash_context context, const char* path, double* data, int components,
                                            int records);

/* ---- Operators ---- */

typedef struct qslash_operator_s* qslash_operator;

typedef enum {
    QSLASH_WILSON = 0,
    QSLASH_CLOVER,
    QSLASH_TWISTED_MASS,
    QSLASH_TWISTED_CLOVER,
    QSLASH_DOUBLET,     /* non-degenerate twisted mass, with or without a clover term */
    QSLASH_DOMAIN_WALL, /* Shamir */
    QSLASH_MOBIUS,      /* Mobius and zMobius */
    QSLASH_STAGGERED,
    QSLASH_ASQTAD,
    QSLASH_HISQ
} qslash_action_kind;

#define QSLASH_MAX_LS 64

/* A parameter that does not belong to the kind must keep its default, or the action is refused. */
typedef struct {
    size_t size;
    qslash_action_kind kind;
    double mass;
    double kappa;          /* Wilson-like actions: unless it is 0, it replaces the mass and the operator is 2 kappa D */
    double boundary[4][2]; /* phase on links that cross the lattice's edge; default 1, 1, 1, -1 */
    double xi;             /* anisotropy (default 1); not staggered actions */
    double csw_spatial, csw_temporal; /* clover, twisted clover, doublet */
    double mu;                        /* twisted mass, twisted clover, doublet */
    double epsilon;                   /* doublet */
    int open_boundaries;              /* in t; Wilson, clover, twisted mass, twisted clover, doublet */
    double cf;                        /* c_F of open boundaries (default 1) */
    double m5;                        /* domain wall, Mobius: the height, positive (default 1.8) */
    int ls;                           /* domain wall, Mobius: 2 to QSLASH_MAX_LS (no default) */
    double b5[QSLASH_MAX_LS][2];      /* Mobius: b_s (default 1.5) */
    double c5[QSLASH_MAX_LS][2];      /* Mobius: c_s (default 0.5) */
    double u0;                        /* asqtad (default 1) */
    double naik_epsilon;              /* HISQ */
} qslash_action;

typedef struct {
    int components, slices; /* complex numbers per site and slice (12 or 3), and slices per column */
    int link_reals[3];      /* reals read per one-step link in half, single and double precision: 12, 14 or 18 */
    int temporal_gauge;     /* on this rank, time links that equal the identity are not read */
} qslash_operator_info;

QSLASH_API void qslash_action_init_sized(qslash_action* action, qslash_action_kind kind, size_t size);
#define qslash_action_init(action, kind) qslash_action_init_sized(action, kind, sizeof(qslash_action))
QSLASH_API qslash_status qslash_operator_create(qslash_gauge gauge, const qslash_action* action, qslash_operator* op);
/* Changes parameters, but not the kind or Ls. A call that fails leaves the operator as it was. */
QSLASH_API qslash_status qslash_operator_update(qslash_operator op, const qslash_action* action);
QSLASH_API qslash_status qslash_operator_get_info(qslash_operator op, qslash_operator_info* info);
/* Replaces the Hermitian part of the site term A, mass included, with the host's: [site][chirality][36], each block as
 * its 6 diagonal reals and then the 15 complex entries below the diagonal, column by column, always in the
 * DeGrand-Rossi basis. Once the links, the mass, kappa, xi, c_sw or the open boundaries change, the operator refuses to
 * work until it gets a new term, or NULL for its own. */
QSLASH_API qslash_status qslash_operator_set_clover(qslash_operator op, const void* clover);
/* The sum of log |det A(x)| over the even and over the odd sites; not for domain-wall or staggered actions. */
QSLASH_API qslash_status qslash_operator_trace_log(qslash_operator op, double trace_log[2]);
/* Replaces the fat and long links of asqtad or HISQ with the host's, in which staggered and boundary phases are already
 * included. Once the links or any parameter but the mass change, the operator refuses to work until it gets new ones,
 * or two NULLs for its own. */
QSLASH_API qslash_status qslash_operator_set_fat_links(qslash_operator op, const void* fat, const void* lng);
/* The fat and long links in use, with staggered and boundary phases included. */
QSLASH_API qslash_status qslash_operator_get_fat_links(qslash_operator op, void* fat, void* lng);
QSLASH_API void qslash_operator_destroy(qslash_operator* op);

/* ---- The matrices of an operator ---- */

typedef enum { QSLASH_EVEN = 0, QSLASH_ODD, QSLASH_ALL_SITES } qslash_sites;

typedef enum {
    QSLASH_FULL = 0,         /* D (staggered: M) on all sites */
    QSLASH_SCHUR_ASYMMETRIC, /* S_a on `parity` (staggered: S = 4 m^2 - D^2) */
    QSLASH_SCHUR_SYMMETRIC,  /* S_s on `parity` (staggered: the same S) */
    QSLASH_HOP               /* H (staggered: D) on each slice, from the other parity to `parity` */
} qslash_form;

typedef enum { QSLASH_PLAIN = 0, QSLASH_ADJOINT, QSLASH_NORMAL /* the adjoint times the matrix */ } qslash_variant;

/* All zeros is D. For QSLASH_HOP, `parity` is that of the output in every variant. */
typedef struct {
    qslash_form form;
    qslash_sites parity;
    qslash_variant variant;
    double twisted_shift, real_shift; /* Hasenbusch: S_a + i twisted_shift gamma5 + real_shift */
} qslash_matrix;

/* out = matrix in, in double precision, on host arrays that do not overlap. */
QSLASH_API qslash_status qslash_apply(qslash_operator op, qslash_matrix matrix, void* out, const void* in, int columns);

/* ---- Resident fields: fermions that stay on the back end between calls ---- */

typedef struct qslash_field_s* qslash_field;

/* A zero field with the operator's components and slices. QSLASH_PRECISION_AUTO is double. */
QSLASH_API qslash_status qslash_field_create(qslash_operator op, qslash_sites sites, int columns,
                                             qslash_precision precision, qslash_field* field);
QSLASH_API qslash_status qslash_field_load(qslash_field field, const void* data);
QSLASH_API qslash_status qslash_field_store(qslash_field field, void* data);
/* Column k becomes the formula field of seed + k, which any code can rebuild on any number of ranks. */
QSLASH_API qslash_status qslash_field_formula(qslash_field field, uint64_t seed);
/* Works in the precision of the two fields, which must agree. */
QSLASH_API qslash_status qslash_apply_field(qslash_operator op, qslash_matrix matrix, qslash_field out,
                                            qslash_field in);
QSLASH_API void qslash_field_destroy(qslash_field* field);

/* ---- Multigrid, for Wilson, clover, twisted mass and twisted clover ---- */

typedef struct qslash_multigrid_s* qslash_multigrid;

#define QSLASH_MAX_LEVELS 4

/* Called on every rank as a level's near-null vectors v improve, with their largest |S v| / |v|. If it returns non-zero
 * on any rank, the set-up stops with QSLASH_NOT_CONVERGED. */
typedef int (*qslash_setup_progress)(void* user, int level, int iteration, double residual);

/* Level 0 is the lattice itself, and entry k of an array is for the step from level k to k + 1. Whatever is 0, as all
 * is by default, is chosen from the lattice and the action. */
typedef struct {
    size_t size;
    int levels;                          /* 2 to QSLASH_MAX_LEVELS */
    int block[QSLASH_MAX_LEVELS - 1][4]; /* extents; the nearest are taken that leave level k + 1 even extents */
    int vectors[QSLASH_MAX_LEVELS - 1];  /* near-null vectors: a multiple of 8, up to 64 */
    int setup_iterations[QSLASH_MAX_LEVELS - 1];  /* the most that are spent on them */
    int smoothing_steps[QSLASH_MAX_LEVELS - 1];   /* on level k, after each coarse correction */
    int coarse_iterations[QSLASH_MAX_LEVELS - 1]; /* on level k + 1, for each coarse correction */
    double coarse_mu; /* on the coarsest level, a mu that is not 0 is raised to at least this size */
    qslash_setup_progress progress;
    void* user;
} qslash_multigrid_options;

typedef struct {
    int levels;
    int lattice[QSLASH_MAX_LEVELS][4]; /* global extents, on the context's process grid */
    int components[QSLASH_MAX_LEVELS]; /* of a site: 12, and then twice the vectors */
    double coarse_mu;                  /* for the operator that it was created with */
    int setups, refreshes;             /* so far: from random vectors, and from those of earlier links */
} qslash_multigrid_info;

/* From a coarse level to the next finer one, back, and on that level. */
typedef enum { QSLASH_PROLONGATOR = 0, QSLASH_RESTRICTOR, QSLASH_COARSE_OPERATOR } qslash_multigrid_part;

QSLASH_API void qslash_multigrid_options_init_sized(qslash_multigrid_options* options, size_t size);
#define qslash_multigrid_options_init(options)                                                                         \
    qslash_multigrid_options_init_sized(options, sizeof(qslash_multigrid_options))
/* Sets up on the operator's near-null vectors. The set-up serves solvers for any operator on the same gauge field, with
 * any mass and either sign of mu, so give it the lightest. */
QSLASH_API qslash_status qslash_multigrid_create(qslash_operator op, const qslash_multigrid_options* options,
                                                 qslash_multigrid* multigrid);
/* Follows a change of the links now, instead of at the next solve. After a small change it starts from the vectors
 * that it has, which is several times faster. */
QSLASH_API qslash_status qslash_multigrid_refresh(qslash_multigrid multigrid);
QSLASH_API qslash_status qslash_multigrid_get_info(qslash_multigrid multigrid, qslash_multigrid_info* info);
/* For checks: out = part in, to about 1e-4, for a level from 1 on. Fields on those levels are [column][site][component]
 * in host memory, double precision and lexicographic order; the first half of the components has gamma5 = 1. */
QSLASH_API qslash_status qslash_multigrid_apply(qslash_multigrid multigrid, qslash_multigrid_part part, int level,
                                                void* out, const void* in, int columns);
QSLASH_API void qslash_multigrid_destroy(qslash_multigrid* multigrid);

/* ---- Solvers ---- */

typedef struct qslash_solver_s* qslash_solver;

typedef enum { QSLASH_METHOD_AUTO = 0, QSLASH_CG, QSLASH_BICGSTAB, QSLASH_GCR, QSLASH_MULTIGRID } qslash_method;

/* Called on every rank every few iterations, with the worst column's estimated relative residual. If it returns
 * non-zero on any rank, the solve stops. */
typedef int (*qslash_progress)(void* user, int iteration, double residual);
/* Sets out to roughly matrix^-1 in, and may differ from call to call. The fields have double precision and belong to
 * the solver. If it returns non-zero on any rank, the solve stops. */
typedef int (*qslash_preconditioner)(void* user, qslash_field out, qslash_field in);

#define QSLASH_MAX_HISTORY 16
#define QSLASH_MAX_SHIFTS 64
#define QSLASH_MAX_EIGENPAIRS 4096

/* A solve ends when every tolerance that is not 0 is met by the true r = b - matrix x, computed in double precision. */
typedef struct {
    size_t size;
    qslash_matrix matrix;         /* the system to solve (default D) */
    double tolerance;             /* on |r| / |b| (default 1e-10) */
    double absolute_tolerance;    /* on |r| */
    double heavy_quark_tolerance; /* on the root of the mean over sites of |r(site)|^2 / |x(site)|^2 */
    int max_iterations;           /* default 100000 */
    qslash_method method;         /* to start with; one that is unsound for the matrix is refused */
    qslash_precision precision;   /* of the iterations, to start with; the answer is always double */
    int use_guess;                /* x holds an initial guess (default 0: x is only written) */
    int history;                  /* start from the best combination of this many earlier solutions (default 0) */
    int max_batch;                /* the most columns iterated together; 0 (the default) leaves it to the library */
    int polynomial;               /* slow solves go on with a long polynomial: 1, 0, or -1 (the default) for on GPUs */
    qslash_preconditioner preconditioner; /* needs QSLASH_GCR or QSLASH_METHOD_AUTO */
    qslash_progress progress;
    void* user; /* passed to both callbacks */
    /* A set-up to use, which makes QSLASH_MULTIGRID the default method. If that method has none, the solver makes its
     * own at its first solve, with default options. */
    qslash_multigrid multigrid;
} qslash_solver_options;

typedef enum {
    QSLASH_CONVERGED = 0,
    QSLASH_ITERATION_LIMIT,
    QSLASH_STAGNATED, /* double precision makes no more progress */
    QSLASH_CANCELLED
} qslash_stop;

/* One column's outcome. The residuals are the true ones. */
typedef struct {
    qslash_stop stop;
    int iterations;
    double residual, absolute_residual;
    double heavy_quark_residual;                 /* 0 unless it has a tolerance */
    qslash_method method, final_method;          /* they differ if the first method failed and CG took over */
    qslash_precision precision, final_precision; /* they differ if iterations stalled and were raised */
} qslash_result;

QSLASH_API void qslash_solver_options_init_sized(qslash_solver_options* options, size_t size);
#define qslash_solver_options_init(options) qslash_solver_options_init_sized(options, sizeof(qslash_solver_options))
QSLASH_API qslash_status qslash_solver_create(qslash_operator op, const qslash_solver_options* options,
                                              qslash_solver* solver);
/* Solves matrix x = b for each column. `results` has one entry per column, or is NULL. */
QSLASH_API qslash_status qslash_solve(qslash_solver solver, void* x, const void* b, int columns,
                                      qslash_result* results);
/* The same on resident fields of double precision. */
QSLASH_API qslash_status qslash_solve_field(qslash_solver solver, qslash_field x, qslash_field b,
                                            qslash_result* results);
/* Domain walls, with a solver for D: takes four-dimensional sources (one slice) to four-dimensional propagators and,
 * unless it is NULL, to the mid-point field, which needs an even Ls. The results are those of the 5-d system. */
QSLASH_API qslash_status qslash_solve_4d(qslash_solver solver, void* propagator, void* midpoint, const void* source,
                                         int columns, qslash_result* results);
/* Solves (matrix + shifts[k]) x_k = b for one column b, by multi-shift CG from a zero guess. The matrix must be a
 * normal one or the staggered S; the shifts, in any order, may not be negative. x and `results` have one column per
 * shift. tolerances[k] replaces the solver's relative tolerance, unless `tolerances` is NULL. A shift left with no
 * tolerance at all takes those of the smallest shift that has one, or else the solver's. */
QSLASH_API qslash_status qslash_solve_shifted(qslash_solver solver, void* x, const void* b, int count,
                                              const double* shifts, const double* tolerances, qslash_result* results);
/* Finds the `count` lowest eigenpairs of S^dagger S (staggered: of S), in rising order, each to
 * |S^dagger S v - lambda v| <= tolerance lambda. S is the solver's Schur form, or S_s on even sites if it solves D. The
 * vectors are columns on that parity, of norm 1; `vectors` may be NULL. The solver keeps them, and deflates its later
 * solves, which then default to CG. The progress callback gets the number of restarts and the worst residual. */
QSLASH_API qslash_status qslash_solver_find_eigenpairs(qslash_solver solver, int count, double tolerance,
                                                       double* values, void* vectors);
/* Deflates with eigenvectors that the host kept from that call; a count of 0 ends deflation. */
QSLASH_API qslash_status qslash_solver_set_eigenvectors(qslash_solver solver, int count, const void* vectors);
QSLASH_API void qslash_solver_destroy(qslash_solver* solver);

/* ---- For the Fortran module, whose communicators are integers ---- */

QSLASH_API qslash_status qslash_context_create_fortran(MPI_Fint comm, const qslash_context_options* options,
                                                       qslash_context* context);
QSLASH_API qslash_status qslash_file_probe_fortran(MPI_Fint comm, const char* path, const int* lattice,
                                                   qslash_file_info* info);

#ifdef __cplusplus
}
#endif

#endif
