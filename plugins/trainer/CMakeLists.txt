vega_add_support(vega_scoring scorer.cpp)
vega_add_builtin(trainer bookmark.cpp
  checkpoint.cpp cross_validation.cpp evaluator.cpp feed.cpp frozen_plan.cpp group.cpp
  learner.cpp members.cpp mixup.cpp progress_logger.cpp recipe.cpp session.cpp teacher.cpp trainer.cpp LINK vega_scoring)
