const reference = document.getElementById("reference");

SwaggerUIBundle({
  domNode: reference,
  url: reference.dataset.description,
  validatorUrl: null, // or it sends the description's address to swagger.io
  deepLinking: true,
  filter: true,
  defaultModelsExpandDepth: 0,
  displayRequestDuration: true,
  // Someone who is logged in can try calls without a key.
  requestInterceptor(request) {
    if (!request.headers.Authorization) {
      request.headers["X-CSRF-Token"] = document.querySelector("meta[name=csrf-token]").content;
    }
    return request;
  },
});
