# Not through pkg-config, which would want the development files of all that libvips itself links.
find_path(VIPS_INCLUDE_DIR vips/vips8)
find_path(GLIB_INCLUDE_DIR glib.h PATH_SUFFIXES glib-2.0)
find_path(GLIB_CONFIG_DIR glibconfig.h PATH_SUFFIXES
  lib/glib-2.0/include lib64/glib-2.0/include lib/${CMAKE_LIBRARY_ARCHITECTURE}/glib-2.0/include)
find_path(TURBOJPEG_INCLUDE_DIR turbojpeg.h)
if(NOT VIPS_INCLUDE_DIR OR NOT TURBOJPEG_INCLUDE_DIR OR NOT GLIB_INCLUDE_DIR OR NOT GLIB_CONFIG_DIR)
  message(STATUS "libvips or TurboJPEG was not found, so image files cannot be read")
  return()
endif()
vega_add_builtin(images
  advisor.cpp decode.cpp folder_dataset.cpp listing.cpp plain_jpeg.cpp plugin.cpp pretrained.cpp readers.cpp)
target_include_directories(images SYSTEM PRIVATE
  ${VIPS_INCLUDE_DIR} ${TURBOJPEG_INCLUDE_DIR} ${GLIB_INCLUDE_DIR} ${GLIB_CONFIG_DIR})
foreach(name vips-cpp vips gobject-2.0 glib-2.0 turbojpeg)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  target_link_libraries(images PRIVATE ${${name}_LIBRARY})
endforeach()
