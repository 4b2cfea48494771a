#include "pipesteps/jobs/jobs.hpp"
#include "pipesteps/search/search_step.hpp"
#include "pipesteps/training/training_step.hpp"

VEGA_PLUGIN(registry) {
  vega::steps::register_search_step(registry);
  vega::steps::register_training_steps(registry);
  vega::steps::register_train_job(registry);
  vega::steps::register_score_jobs(registry);
}
