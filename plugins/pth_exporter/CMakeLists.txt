vega_add_builtin(pth_exporter pth_exporter.cpp state_dict_pickle.cpp LINK LibArchive::LibArchive)
