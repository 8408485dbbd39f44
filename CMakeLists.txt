cmake_minimum_required(VERSION 3.20...4.0)
project(wilks LANGUAGES CXX)

option(WILKS_WERROR "Treat compiler warnings as errors" OFF)
set(WILKS_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
if(WILKS_SANITIZE)
  # Without NDEBUG, Eigen and the standard library check their indexes too.
  set(CMAKE_CXX_FLAGS_RELEASE
      "-O1 -g1 -D_GLIBCXX_ASSERTIONS -fsanitize=${WILKS_SANITIZE} -fno-sanitize-recover=all")
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(Threads REQUIRED)

# The folder of a build requirement, found without importing it.
function(find_python_package name result)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "import importlib.util as u; print(u.find_spec('${name}').submodule_search_locations[0])"
    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${result} "${folder}" PARENT_SCOPE)
endfunction()

find_python_package(pybind11 pybind11_folder)
find_package(pybind11 CONFIG REQUIRED HINTS "${pybind11_folder}")

add_library(wilks_settings INTERFACE)
target_include_directories(wilks_settings INTERFACE cpp)
# Fused multiply-adds are written out, so that results do not depend on what the compiler inlines.
target_compile_options(wilks_settings INTERFACE -Wall -Wextra -Wshadow -ffp-contract=off -fno-math-errno
                                                $<$<BOOL:${WILKS_WERROR}>:-Werror>)

find_package(Eigen3 5.0 CONFIG QUIET)
if(Eigen3_FOUND)
  target_link_libraries(wilks_settings INTERFACE Eigen3::Eigen)
else()
  find_python_package(eigency eigency_folder)
  target_include_directories(wilks_settings SYSTEM INTERFACE "${eigency_folder}/eigen")
endif()

find_package(xsimd 14 CONFIG QUIET)
if(xsimd_FOUND)
  target_link_libraries(wilks_settings INTERFACE xsimd)
else()
  find_python_package(pythran pythran_folder)
  target_include_directories(wilks_settings SYSTEM INTERFACE "${pythran_folder}")
endif()

# Parsing Eigen and pybind11 for every file would take half of the build.
set(common_headers <Eigen/Core> <algorithm> <functional> <memory> <span> <stdexcept> <string> <vector>)

file(GLOB sources CONFIGURE_DEPENDS cpp/*/*.cpp)
list(FILTER sources EXCLUDE REGEX "cpp/bindings/[^/]*$")
add_library(numerics OBJECT ${sources})
target_link_libraries(numerics PRIVATE wilks_settings)
target_precompile_headers(numerics PRIVATE ${common_headers})

file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
pybind11_add_module(_core NO_EXTRAS ${binding_sources})
target_link_libraries(_core PRIVATE numerics wilks_settings Threads::Threads)
target_precompile_headers(_core PRIVATE <pybind11/eigen/matrix.h> <pybind11/stl.h> ${common_headers})

# cpp/kernels/isa is compiled once for each instruction set, each time into its own namespace.
file(GLOB isa_sources CONFIGURE_DEPENDS cpp/kernels/isa/*.cpp)
function(add_instruction_set name)
  add_library(kernels_${name} OBJECT ${isa_sources})
  target_link_libraries(kernels_${name} PRIVATE wilks_settings)
  target_compile_definitions(kernels_${name} PRIVATE WILKS_ISA=${name})
  target_compile_options(kernels_${name} PRIVATE ${ARGN})
  if(WILKS_SANITIZE)
    # These checks would keep every vector out of the registers, and slow a kernel a hundredfold.
    target_compile_options(kernels_${name} PRIVATE -fno-sanitize-address-use-after-scope
                                                   -fno-sanitize=null,alignment,object-size,pointer-overflow,vptr)
  endif()
  target_link_libraries(_core PRIVATE kernels_${name})
endfunction()

add_instruction_set(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm64")
  target_compile_definitions(numerics PRIVATE WILKS_X86)
  add_instruction_set(avx2 -mavx2 -mfma)
  add_instruction_set(avx512 -mavx512f -mavx512dq -mavx512cd -mavx2 -mfma)
endif()

install(TARGETS _core DESTINATION wilks)
