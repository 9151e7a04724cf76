/* The constants that MILC expects under this header's name. This is qslash, not QUDA. */
#ifndef QSLASH_MILC_CONSTANTS_H
#define QSLASH_MILC_CONSTANTS_H

typedef enum { QUDA_SILENT, QUDA_SUMMARIZE, QUDA_VERBOSE, QUDA_DEBUG_VERBOSE } QudaVerbosity;
typedef enum { QUDA_EVEN_PARITY, QUDA_ODD_PARITY } QudaParity;
typedef enum { QUDA_BICGSTAB_INVERTER } QudaInverterType;

#endif
