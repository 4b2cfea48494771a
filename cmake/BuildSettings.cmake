set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Relinking the core library need not relink all that uses it.
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(VEGA_PRIVATE_DIR ${PROJECT_BINARY_DIR}/lib/vega)

# Designated initializers leave members at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${VEGA_WERROR}>:-Werror>)
# An RPATH, unlike a RUNPATH, holds whatever LD_LIBRARY_PATH says.
add_link_options(-Wl,--as-needed -Wl,--disable-new-dtags)
if(VEGA_SANITIZE)
  add_compile_options(-fsanitize=${VEGA_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
  # Optimising instrumented code takes longer than it saves.
  string(REPLACE -O2 -O0 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
  # GCC's flow analysis reports faults that are not there in instrumented code.
  add_compile_options(-Wno-array-bounds -Wno-maybe-uninitialized -Wno-stringop-overflow -Wno-stringop-overread)
  add_link_options(-fsanitize=${VEGA_SANITIZE})
endif()
