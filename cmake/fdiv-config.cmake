# find_package(fdiv) gives the targets fdiv::fdiv (shared) and fdiv::static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/fdiv-targets.cmake)
