vega_add_test(pth_exporter_test pth_exporter_test.cpp
  SANITIZED LINK graph_test_support LibArchive::LibArchive NEEDS networks pth_exporter)
