"""MLflow as a view of the journal. Only the writer process imports MLflow's tracking client."""
