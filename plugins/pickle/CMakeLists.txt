vega_add_support(vega_pickle pickle.cpp unpickler.cpp LINK Boost::headers)
