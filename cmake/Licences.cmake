# Run while installing: copies the licences of the conda packages that the installed tree holds files or code of.
#
# Takes `environment`, their prefix; `compiled_in`, the names of those that have become part of vega's own files;
# and `bundled`, the folder of the installed tree that is laid out like `environment`.

set(tree $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX})
set(licences ${CMAKE_INSTALL_PREFIX}/share/doc/vega/third-party)
file(GLOB binaries RELATIVE ${tree}/${bundled} ${tree}/${bundled}/bin/* ${tree}/${bundled}/lib/*.so*)
list(TRANSFORM binaries PREPEND \")
list(TRANSFORM binaries APPEND \")

function(holds_one_of record result)
  string(REGEX MATCHALL "\"(bin/[^\"/]+|lib/[^\"/]+\\.so[^\"/]*)\"" files "${record}")
  foreach(file IN LISTS files)
    if(file IN_LIST binaries)
      set(${result} ON PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

# The library's own package comes without the text.
if(EXISTS ${tree}/${bundled}/lib/libfreetype.so.6)
  list(APPEND compiled_in freetype)
endif()

set(table "| Package | Version | Licence |\n|---|---|---|\n")
file(GLOB records ${environment}/conda-meta/*.json)
foreach(path IN LISTS records)
  cmake_path(GET path STEM LAST_ONLY package)
  string(REGEX MATCH "^(.+)-([^-]+)-[^-]+$" package ${package})
  set(name ${CMAKE_MATCH_1})
  set(version ${CMAKE_MATCH_2})
  file(READ ${path} record)
  set(held OFF)
  holds_one_of("${record}" held)
  if(NOT held AND NOT name IN_LIST compiled_in)
    continue()
  endif()

  string(JSON licence GET "${record}" license)
  string(JSON unpacked GET "${record}" extracted_package_dir)
  string(APPEND table "| ${name} | ${version} | ${licence} |\n")
  string(REGEX MATCHALL "share/licenses/[^\"]+" texts "${record}")
  foreach(text IN LISTS texts)
    file(INSTALL ${environment}/${text} DESTINATION ${licences}/${name} MESSAGE_NEVER)
  endforeach()
  if(NOT EXISTS ${unpacked}/info)
    message(WARNING "conda's cache no longer holds ${package}, so the text of its licence is left out")
  elseif(EXISTS ${unpacked}/info/licenses)
    file(INSTALL ${unpacked}/info/licenses/ DESTINATION ${licences}/${name} MESSAGE_NEVER)
  endif()
endforeach()

file(WRITE $ENV{DESTDIR}${licences}/README.md "# Others' work in this package

These are conda-forge's builds. The folders here hold the licences that they come with, and each one's recipe at
https://github.com/conda-forge names its source.

${table}")
list(APPEND CMAKE_INSTALL_MANIFEST_FILES ${licences}/README.md)
