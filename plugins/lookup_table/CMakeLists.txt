vega_add_support(lookup_tables table.cpp LINK ZLIB::ZLIB)
vega_add_builtin(lookup_table lookup_trainer.cpp row_claims.cpp LINK lookup_tables)
