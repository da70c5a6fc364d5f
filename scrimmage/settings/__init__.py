"""Everything that users can set, as typed models: campaigns, and where the services are."""
