// The qslash command. It uses the library through qslash.h alone, as any host does.
#include "failure.hpp"
#include "report.hpp"

int main(int argc, char** argv) {
    using namespace command;
    int threading = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    ExitStatus status = failure;
    try {
        status = run_command_line({argv + 1, argv + argc});
    } catch (const Failure& error) {
        print_line(stderr, fmt::format("qslash: {}", error.what()));
    } catch (const std::exception& error) {
        // Only this rank knows of it, and the others would wait for ever.
        fmt::print(stderr, "qslash: {}\n", error.what());
        MPI_Abort(MPI_COMM_WORLD, failure);
    }
    MPI_Finalize();
    return status;
}
