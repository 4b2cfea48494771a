vega_add_builtin(assessment assessor.cpp columns.cpp diagnose_job.cpp tally.cpp LINK pipesteps_parts)
