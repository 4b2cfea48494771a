vega_add_test(lookup_table_test lookup_table_test.cpp SANITIZED LINK ZLIB::ZLIB NEEDS lookup_table)
