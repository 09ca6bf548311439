# Save as lakewire.yaml in Spark's conf directory, or name it in LAKEWIRE_CONFIG.
uri: http://gravitino:8090
metalake: lake
