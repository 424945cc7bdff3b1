option(FDIV_CUDA "Build libfdiv_cuda, the loss on NVIDIA GPUs" OFF)
if(NOT FDIV_CUDA)
  return()
endif()

# Machine code for the usual cards, and PTX for those to come.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
endif()
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)

# A library of its own, so that nothing else ever waits for cuBLAS to load.
file(GLOB cuda_sources CONFIGURE_DEPENDS src/cuda/*.cu)
add_library(fdiv_cuda SHARED ${cuda_sources})
set_target_properties(fdiv_cuda PROPERTIES CUDA_STANDARD 17 CUDA_VISIBILITY_PRESET hidden
                                           INSTALL_RPATH_USE_LINK_PATH ON)
target_include_directories(fdiv_cuda PUBLIC include PRIVATE src)
target_compile_options(fdiv_cuda PRIVATE -prec-div=false -lineinfo -Xcompiler=-Wall,-Wextra)
target_link_libraries(fdiv_cuda PRIVATE fdiv_static CUDA::cublas ${CMAKE_DL_LIBS})
target_link_options(fdiv_cuda PRIVATE LINKER:--exclude-libs,ALL)

if(SKBUILD)
  install(TARGETS fdiv_cuda LIBRARY DESTINATION fdiv)
else()
  install(TARGETS fdiv_cuda)
  install(FILES include/fdiv_cuda.h TYPE INCLUDE)
  file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/python/fdiv)
  file(CREATE_LINK ${CMAKE_BINARY_DIR}/libfdiv_cuda.so
       ${CMAKE_BINARY_DIR}/python/fdiv/libfdiv_cuda.so SYMBOLIC)
endif()
