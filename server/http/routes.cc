#include "server/http/routes.h"

#include "server/http/metrics.h"
#include "server/http/page/page.h"

namespace ksdmon::server {

Routes all_routes(const Engine& engine) {
  Routes routes;
  routes["/metrics"] = [&engine](const Query& /*query*/) {
    return HttpResponse{"text/plain; version=0.0.4; charset=utf-8", metrics_text(engine)};
  };
  add_page_routes(routes, engine);
  return routes;
}

}  // namespace ksdmon::server
