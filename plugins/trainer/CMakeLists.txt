vega_add_builtin(trainer checkpoint.cpp evaluator.cpp feed.cpp group.cpp learner.cpp mixup.cpp
  progress_logger.cpp recipe.cpp scorer.cpp session.cpp trainer.cpp)
