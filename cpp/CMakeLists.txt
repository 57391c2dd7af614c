set(core_sources
  src/batch.cpp
  src/configuration.cpp
  src/dataset.cpp
  src/general_em.cpp
  src/jobs.cpp
  src/machine.cpp
  src/row_copy.cpp
  src/row_reader.cpp
  src/team.cpp
  src/streams/kmeans_stream.cpp
  src/streams/mixture_stream.cpp
  src/streams/online_batch.cpp
  src/streams/online_kmeans.cpp
  src/streams/online_mixture.cpp
  src/gaussian/columns.cpp
  src/gaussian/conditionals.cpp
  src/gaussian/contender.cpp
  src/gaussian/converging_em.cpp
  src/gaussian/covariance.cpp
  src/gaussian/density.cpp
  src/gaussian/em_step.cpp
  src/gaussian/fit.cpp
  src/gaussian/floors.cpp
  src/gaussian/lift.cpp
  src/gaussian/measurement.cpp
  src/gaussian/mixture_regression.cpp
  src/gaussian/moment_pass.cpp
  src/gaussian/moves.cpp
  src/gaussian/narrowing.cpp
  src/gaussian/quantiles.cpp
  src/gaussian/quasi_newton.cpp
  src/gaussian/retrying_em.cpp
  src/gaussian/sample_problem.cpp
  src/gaussian/sampling.cpp
  src/gaussian/scoring.cpp
  src/gaussian/search.cpp
  src/gaussian/single_steps.cpp
  src/gaussian/starts.cpp
  src/gaussian/statistics.cpp
  src/gaussian/subsample.cpp
  src/gaussian/variational.cpp
  src/kmeans/byte_products.cpp
  src/kmeans/centre_bounds.cpp
  src/kmeans/cluster_sums.cpp
  src/kmeans/cluster_tally.cpp
  src/kmeans/contenders.cpp
  src/kmeans/fit.cpp
  src/kmeans/intervals.cpp
  src/kmeans/labelled_rows.cpp
  src/kmeans/lattice.cpp
  src/kmeans/lloyd.cpp
  src/kmeans/nearest.cpp
  src/kmeans/neighbourhoods.cpp
  src/kmeans/partition.cpp
  src/kmeans/predict.cpp
  src/kmeans/product_frame.cpp
  src/kmeans/product_screen.cpp
  src/kmeans/row_screen.cpp
  src/kmeans/seeding.cpp
  src/kmeans/short_products.cpp
  src/kmeans/sorted_rows.cpp
  src/kmeans/transfers.cpp
  src/missing/completed_strip.cpp
  src/missing/completing_pass.cpp
  src/missing/diagonal_pass.cpp
  src/missing/filled_rows.cpp
  src/missing/frequent_pattern.cpp
  src/missing/impute.cpp
  src/missing/incomplete_rows.cpp
  src/missing/incomplete_source.cpp
  src/missing/marginal_density.cpp
  src/missing/patterns.cpp
  src/missing/regression_chain.cpp
  src/missing/tied_gaps.cpp
  src/missing/tied_pass.cpp
  src/regression/bidiagonal.cpp
  src/regression/decomposition.cpp
  src/regression/evidence.cpp
  src/regression/fit.cpp
  src/regression/predict_deviations.cpp
  src/regression/predict_means.cpp
  src/regression/score.cpp
  src/regression/search.cpp
  src/regression/singular_values.cpp
  src/regression/summarise.cpp
  src/regression/summary.cpp
  src/regression/triangle.cpp
  src/regression/weight_covariance.cpp
)

# One library for each instruction set. Its flags are public, and no program may link two of these:
# the linker would keep one copy of each shared template, built for who knows which processor.
foreach(isa IN LISTS GMMFAST_INSTRUCTION_SETS)
  set(core gmmfast_${isa})
  add_library(${core} STATIC ${core_sources})
  target_include_directories(${core} PUBLIC include PRIVATE src)
  target_include_directories(${core} SYSTEM PRIVATE third_party/eigen)
  target_compile_features(${core} PUBLIC cxx_std_20)
  target_compile_definitions(${core} PRIVATE EIGEN_DONT_PARALLELIZE EIGEN_FAST_MATH=0)
  # Multiply-adds fuse only where the source says so, whatever the compiler inlines.
  target_compile_options(${core} PUBLIC ${flags_${isa}} PRIVATE -ffp-contract=off -fno-math-errno)
  target_precompile_headers(${core} PRIVATE <Eigen/Core>)
  if(GMMFAST_OPENMP)
    target_link_libraries(${core} PRIVATE OpenMP::OpenMP_CXX)
  else()
    target_compile_options(${core} PRIVATE -Wno-unknown-pragmas)
  endif()
endforeach()
