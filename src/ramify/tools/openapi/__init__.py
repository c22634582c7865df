"""The operations of an OpenAPI 3 or Swagger 2 document, as tools."""
