<clustering_definition use_duration="no" apply_log="yes" normalize_data="yes" duration_filter="10" threshold_filter="0">
  <clustering_algorithm name="DBSCAN">
    <epsilon>0.02</epsilon>
    <min_points>10</min_points>
  </clustering_algorithm>
  <clustering_parameters>
    <single_event apply_log="yes" name="PAPI_TOT_INS">
      <event_type>42000050</event_type>
      <range_min>10000</range_min>
      <factor>1</factor>
    </single_event>
    <mixed_events apply_log="no" name="IPC" operation="/">
      <event_type_a>42000050</event_type_a>
      <event_type_b>42000059</event_type_b>
      <factor>1</factor>
    </mixed_events>
  </clustering_parameters>
  <extrapolation_parameters all_counters="yes"/>
  <output_plots all_plots="no"/>
</clustering_definition>
