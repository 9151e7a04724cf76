/* The least that a serial MILC is: it starts no MPI of its own. Given an argument, it asks for what is refused. */
#include <quda_milc_interface.h>

int mynode(void) { return 0; }

void get_coords(int x[], int node, size_t index) {
    (void)node;
    for (int mu = 1; mu < 4; ++mu) x[mu] = (int)(index >> (mu - 1)) & 1;
    x[0] = (x[1] + x[2] + x[3] + (int)(index / 8)) % 2;
}

int main(int argc, char** argv) {
    const int lattice[4] = {2, 2, 2, 2}, ranks[4] = {1, 1, 1, 1};
    const QudaInitArgs_t args = {QUDA_SUMMARIZE, {lattice, ranks, 0}};
    (void)argv;
    qudaSetMPICommHandle(NULL);
    qudaInit(args);
    if (argc > 1) qudaPolyakovLoopPhased(2, NULL, 3, NULL, 1);
    qudaFinalize();
    return 0;
}
