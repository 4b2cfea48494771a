# Copies all that vega loads and that is not the system's into lib/vega/runtime. That folder is laid out like the
# prefix that its files came from, so they find each other, and it shadows nothing when vega goes into /usr/local.

set(system_folders "^/(usr/)?lib(32|64)?/")

# vega_bundle(PREFIX [LOADED patterns...] [FILES patterns...])
#
# Copies the files of PREFIX that match. LOADED ones are opened or started by name, so no linker record leads to
# them; the libraries that they need come along.
function(vega_bundle prefix)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LOADED;FILES")
  foreach(pattern IN LISTS arg_LOADED arg_FILES)
    file(GLOB found RELATIVE ${prefix} ${prefix}/${pattern})
    foreach(file IN LISTS found)
      cmake_path(GET file PARENT_PATH folder)
      if(pattern IN_LIST arg_LOADED)
        string(MAKE_C_IDENTIFIER bundled_${file} name)
        add_library(${name} MODULE IMPORTED)
        set_target_properties(${name} PROPERTIES IMPORTED_LOCATION ${prefix}/${file})
        install(IMPORTED_RUNTIME_ARTIFACTS ${name} RUNTIME_DEPENDENCY_SET needed DESTINATION ${runtime}/${folder}
          PERMISSIONS OWNER_WRITE OWNER_READ GROUP_READ WORLD_READ OWNER_EXECUTE GROUP_EXECUTE WORLD_EXECUTE)
      elseif(IS_DIRECTORY ${prefix}/${file})
        install(DIRECTORY ${prefix}/${file} DESTINATION ${runtime}/${folder} MESSAGE_NEVER)
      else()
        install(FILES ${prefix}/${file} DESTINATION ${runtime}/${folder})
      endif()
    endforeach()
  endforeach()
endfunction()

# For building plugins.
vega_bundle(${environment} FILES include/fmt lib/cmake/fmt)
vega_bundle(${TORCH_INSTALL_PREFIX} FILES include/ATen include/c10 include/caffe2 include/torch)

# MKL picks its kernels for the processor that it finds.
vega_bundle(${TORCH_INSTALL_PREFIX}
  LOADED lib/libmkl_avx*.so.* lib/libmkl_def.so.* lib/libmkl_mc3.so.* lib/libmkl_vml_*.so.*)

if(TARGET images AND NOT vips_LIBRARY MATCHES ${system_folders})
  vega_prefix_of(${vips_LIBRARY} prefix)
  vega_bundle(${prefix} LOADED lib/vips-modules-*/vips-heif.so lib/vips-modules-*/vips-magick.so)
endif()

if(TARGET mpi_transport AND NOT MPI_LIBRARY MATCHES ${system_folders})
  vega_prefix_of(${MPI_LIBRARY} prefix)
  vega_bundle(${prefix} LOADED bin/mpirun bin/prte bin/prted lib/pmix/*.so
    FILES bin/prterun etc/*-mca-params.conf etc/prte* share/openmpi/*.txt share/pmix share/prte)
  set(mpirun plugins/mpi/bundled-mpirun)
endif()

install(CODE "if(POLICY CMP0207)\n  cmake_policy(SET CMP0207 NEW)\nendif()")
install(RUNTIME_DEPENDENCY_SET needed DESTINATION ${runtime}/lib POST_EXCLUDE_REGEXES ${system_folders})
