find_path(MPI_INCLUDE_DIR mpi.h PATH_SUFFIXES openmpi openmpi/include)
find_library(MPI_LIBRARY mpi PATH_SUFFIXES openmpi/lib)
find_program(MPI_LAUNCHER mpirun)
if(NOT MPI_INCLUDE_DIR OR NOT MPI_LIBRARY OR NOT MPI_LAUNCHER)
  message(STATUS "Open MPI was not found; the Mpi transport is left out")
  return()
endif()

vega_add_builtin(mpi_transport mpi.cpp LINK ${MPI_LIBRARY})
target_include_directories(mpi_transport SYSTEM PRIVATE ${MPI_INCLUDE_DIR})
target_compile_definitions(mpi_transport PRIVATE OMPI_SKIP_MPICXX)

# The plugin starts lib/vega/mpirun, which leads to the launcher that goes with the library.
configure_file(mpirun.in ${VEGA_PRIVATE_DIR}/mpirun @ONLY)
