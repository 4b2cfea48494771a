vega_add_test(parsers_test parsers.cpp parsers_test.cpp
  SANITIZED LINK dataset_files pth_parts NEEDS networks pth_exporter pth_importer)
