"""How the service and the model are doing in this clinic."""
