vega_add_support(vega_scoring scorer.cpp)
vega_add_builtin(trainer bookmark.cpp checkpoint.cpp cross_validation.cpp evaluator.cpp feed.cpp frozen_plan.cpp
  graph_training.cpp group.cpp learner.cpp members.cpp mixup.cpp progress_logger.cpp regimen.cpp teacher.cpp
  trainer.cpp weight_average.cpp LINK vega_scoring)
set_source_files_properties(weight_average.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
