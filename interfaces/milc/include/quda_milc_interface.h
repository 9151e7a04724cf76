/* The calls that MILC makes when it is built with WANTQUDA=true, served by qslash. MILC must be compiled against this
 * header: the structs hold only what MILC sets, so a binary built for QUDA cannot use this library.
 *
 * Arrays are in MILC's order, even sites first, and a precision is 1 for floats and 2 for doubles. Calls are
 * collective. They have no status, so one that fails prints why and aborts the job. */
#ifndef QSLASH_MILC_INTERFACE_H
#define QSLASH_MILC_INTERFACE_H

#include "quda.h"

#include <stddef.h>

#if defined(USE_FF_GPU) || defined(USE_GF_GPU)
#error "qslash computes no forces: build MILC without WANT_FF_GPU and WANT_GF_GPU"
#endif
#if defined(USE_GA_GPU) || defined(USE_GAUGEFIX_OVR_GPU)
#error "qslash has no gauge action or gauge fixing: build MILC without WANT_GA_GPU and WANT_GAUGEFIX_OVR_GPU"
#endif
#if defined(USE_GSMEAR_GPU) || defined(USE_KS_CONT_GPU)
#error "qslash has no source smearing or contractions: build MILC without WANT_GSMEAR_GPU and WANT_KS_CONT_GPU"
#endif
#if defined(USE_SHIFT_GPU) || defined(USE_SPIN_TASTE_GPU)
#error "qslash has no shift or spin-taste operators: build MILC without WANT_SHIFT_GPU and WANT_SPIN_TASTE_GPU"
#endif
#if defined(USE_EIG_GPU) || defined(MULTIGRID)
#error "qslash offers MILC no eigensolver or multigrid: build MILC without WANT_EIG_GPU and WANT_MULTIGRID"
#endif

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- Starting and ending ---- */

typedef struct {
    QudaVerbosity verbosity;
    struct {
        const int* latsize;  /* the global extents */
        const int* machsize; /* the ranks in each direction */
        int device;          /* ignored: the ranks of a node share out its GPUs */
    } layout;
} QudaInitArgs_t;

/* A pointer to an MPI_Comm, or NULL in a serial build. */
void qudaSetMPICommHandle(void* communicator);
void qudaInit(QudaInitArgs_t args);
void qudaFinalize(void);
/* Aligned host memory. It need not be pinned, since qslash copies through pinned memory of its own. */
void* qudaAllocatePinned(size_t bytes);
void qudaFreePinned(void* memory);

/* ---- Solvers. Residuals are true ones, taken before a solution is rounded to floats. `heavy_quark` is what MILC calls
 * the relative residual. ---- */

/* MILC fills in only the members that a call needs. */
typedef struct {
    int max_iter;
    QudaParity evenodd;       /* staggered */
    int mixed_precision;      /* 0 iterates in the solve's precision; any other value lets qslash choose */
    double boundary_phase[4]; /* clover: in units of pi, and already in the links */
    /* Not needed: qslash finds out from the links how to compress them, and chooses the method. */
    QudaInverterType solver_type;
    double tadpole, naik_epsilon;
} QudaInvertArgs_t;

/* (4 mass^2 - D^2) x = b on one parity of whole-lattice arrays, starting from x. `lng` is NULL for naive quarks. */
void qudaInvert(int host_precision, int solve_precision, double mass, QudaInvertArgs_t args, double tolerance,
                double heavy_quark_tolerance, const void* fat, const void* lng, void* b, void* x, double* residual,
                double* heavy_quark_residual, int* iterations);
/* The same for `count` sources. It gives the worst residuals and the sum of the iterations. */
void qudaInvertMsrc(int host_precision, int solve_precision, double mass, QudaInvertArgs_t args, double tolerance,
                    double heavy_quark_tolerance, const void* fat, const void* lng, void** b, void** x,
                    double* residual, double* heavy_quark_residual, int* iterations, int count);
/* (offsets[k] - D^2) x[k] = b. A tolerance of 0 goes as far as the other offsets carry it, and at least to that of the
 * smallest. Heavy-quark tolerances must be 0. */
void qudaMultishiftInvert(int host_precision, int solve_precision, int count, double* offsets, QudaInvertArgs_t args,
                          const double* tolerances, const double* heavy_quark_tolerances, const void* fat,
                          const void* lng, void* b, void** x, double* residuals, double* heavy_quark_residuals,
                          int* iterations);
/* out = D in, on the sites of args.evenodd. */
void qudaDslash(int host_precision, int solve_precision, QudaInvertArgs_t args, const void* fat, const void* lng,
                void* in, void* out, int* iterations);
/* (clover - kappa H) x = b on all sites, starting from 0. qslash inverts the clover term itself. */
void qudaCloverInvert(int host_precision, int solve_precision, double kappa, double kappa_csw, QudaInvertArgs_t args,
                      double tolerance, double heavy_quark_tolerance, const void* links, void* clover,
                      void* clover_inverse, void* b, void* x, double* residual, double* heavy_quark_residual,
                      int* iterations);

/* ---- Smearing. The weights are those of the link, Naik, 3-, 5- and 7-staple and Lepage paths. ---- */

typedef struct {
    int su3_source; /* not needed */
} QudaFatLinkArgs_t;

/* `lng` may be NULL. */
void qudaLoadKSLink(int precision, QudaFatLinkArgs_t args, const double weights[6], void* links, void* fat, void* lng);
/* The fat links, unless `fat` is NULL, and their projection onto U(3). */
void qudaLoadUnitarizedLink(int precision, QudaFatLinkArgs_t args, const double weights[6], void* links, void* fat,
                            void* unitary);

/* ---- Measurements on MILC's array of site structs ---- */

typedef struct {
    void* site;
    size_t size, link_offset, mom_offset; /* in bytes */
    void *link, *mom;                     /* MILC leaves them NULL */
} QudaMILCSiteArg_t;

/* The mean of Re tr P / 3 over all, the spatial and the temporal planes, without the staggered phases. */
void qudaPlaquettePhased(int precision, double plaquette[3], QudaMILCSiteArg_t* sites, int phases_in);
/* The sum over links of tr P^dagger P / 2 - 4, for MILC's anti-Hermitian momenta P. */
double qudaMomAction(int precision, QudaMILCSiteArg_t* sites);
/* Refused. MILC links to it always, and calls it only with WANT_GA_GPU. */
void qudaPolyakovLoopPhased(int precision, double loop[2], int direction, QudaMILCSiteArg_t* sites, int phases_in);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
