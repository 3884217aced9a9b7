"""The optimizer's process. It starts without `site`, so no module of the application is within its reach."""
