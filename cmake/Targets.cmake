# Shorthands for the targets of this project.

# The program with its plugins, and the tests that are also run under sanitizers.
add_custom_target(vega_product)
add_custom_target(sanitized_tests)
add_custom_target(core_tests)

# Adds the folders that match the patterns and have a CMakeLists.txt.
function(vega_add_folders)
  list(TRANSFORM ARGN APPEND /CMakeLists.txt)
  file(GLOB lists CONFIGURE_DEPENDS ${ARGN})
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# vega_install(NAME FOLDER [EXPORT set])
#
# Installs a program or library in a folder of the prefix, from where it finds its libraries by relative paths.
function(vega_install name folder)
  set(to_lib lib)
  cmake_path(RELATIVE_PATH to_lib BASE_DIRECTORY ${folder})
  set(relative $ORIGIN/${to_lib} $ORIGIN/${to_lib}/vega/runtime/lib)
  # Linked with this RPATH at once: CMake would make room for it with empty entries, which mean the current folder.
  set_target_properties(${name} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON
    INSTALL_RPATH "${relative};${CMAKE_BUILD_RPATH};${TORCH_INSTALL_PREFIX}/lib")
  install(TARGETS ${name} ${ARGN} RUNTIME_DEPENDENCY_SET needed DESTINATION ${folder})
  if(VEGA_BUNDLE)
    # Leaves no path of this machine, not even the one that conda's compiler adds.
    list(JOIN relative : rpath)
    install(CODE "file(RPATH_SET FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${folder}/$<TARGET_FILE_NAME:${name}>\"
      NEW_RPATH [[${rpath}]])")
  endif()
endfunction()

# A plugin in the folder that vega searches by itself. Takes the arguments of vega_add_plugin.
function(vega_add_builtin name)
  vega_add_plugin(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${VEGA_PRIVATE_DIR}/plugins)
  add_dependencies(vega_product ${name})
  vega_install(${name} lib/vega/plugins)
  install(FILES $<TARGET_FILE:${name}>.json DESTINATION lib/vega/plugins)
endfunction()

# vega_add_support(NAME SOURCES... [LINK libraries...]): code that plugins and tests share. It registers nothing.
function(vega_add_support name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LINK")
  add_library(${name} STATIC ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC vega::core ${arg_LINK})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()

# vega_add_test(NAME SOURCES... [FULL] [SANITIZED] [LINK libraries...] [NEEDS targets...])
#
# A GoogleTest program. NEEDS names the plugins and programs that it uses at run time. A FULL one runs only
# under `./dev test --full`, which also runs the SANITIZED ones under AddressSanitizer and UBSan, and those
# of the core under ThreadSanitizer too.
function(vega_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "FULL;SANITIZED" "" "LINK;NEEDS")
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE vega_test_support ${arg_LINK})
  # Tests take far longer to optimise than to run.
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  if(arg_NEEDS)
    add_dependencies(${name} ${arg_NEEDS})
  endif()
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES TIMEOUT 900)
  if(arg_FULL)
    set_property(TEST ${name} APPEND PROPERTY LABELS full)
  endif()
  if(CMAKE_CURRENT_SOURCE_DIR MATCHES "/tests/core/[^/]+$")
    set(arg_SANITIZED ON)
    set_property(TEST ${name} APPEND PROPERTY LABELS core)
    add_dependencies(core_tests ${name})
  endif()
  if(arg_SANITIZED)
    set_property(TEST ${name} APPEND PROPERTY LABELS sanitized)
    add_dependencies(sanitized_tests ${name})
  endif()
endfunction()
