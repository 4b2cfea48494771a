vega_add_support(pth_parts pth_file.cpp state_dict.cpp LINK vega_pickle LibArchive::LibArchive)
vega_add_builtin(pth_importer plugin.cpp LINK pth_parts)
