unit_tests += {'test_marker': [files('marker.c') + marker_sources, [base, agent_headers]]}
