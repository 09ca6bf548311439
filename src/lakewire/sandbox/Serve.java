import com.fasterxml.jackson.databind.ObjectMapper;
import jakarta.servlet.Servlet;
import java.io.File;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.ee10.servlet.ServletHolder;
import org.eclipse.jetty.http.UriCompliance;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;

/**
 * Serves each catalog of a JSON file with Iceberg's own REST servlet, until standard input ends.
 *
 * <p>Iceberg's own launcher cannot bind to loopback alone. Janino compiles this file, so it has no
 * lambdas and no generics.
 */
public class Serve {
  public static void main(String[] arguments) {
    try {
      ObjectMapper json = new ObjectMapper();
      Map catalogs = (Map) json.readValue(new File(arguments[0]), Map.class);
      Map ports = new HashMap();
      for (Object name : catalogs.keySet()) {
        ports.put(name, Integer.valueOf(serve((String) name, (Map) catalogs.get(name), arguments[1])));
      }
      System.out.println("ready: " + json.writeValueAsString(ports));
      while (System.in.read() != -1) {}
    } catch (Throwable error) {
      error.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
    // Jetty's threads would keep the JVM alive, and nothing here is worth saving.
    Runtime.getRuntime().halt(0);
  }

  private static int serve(String name, Map properties, String host) throws Exception {
    Catalog catalog =
        CatalogUtil.loadCatalog("org.apache.iceberg.jdbc.JdbcCatalog", name, properties, new Configuration());
    ServletContextHandler context = new ServletContextHandler();
    context.addServlet(new ServletHolder((Servlet) new RESTCatalogServlet(new RESTCatalogAdapter(catalog))), "/*");
    // A nested namespace has an encoded separator in its path, which Jetty refuses by default.
    context.getServletHandler().setDecodeAmbiguousURIs(true);
    HttpConnectionFactory http = new HttpConnectionFactory();
    http.getHttpConfiguration().setUriCompliance(UriCompliance.UNSAFE);

    Server server = new Server();
    ServerConnector connector = new ServerConnector(server, 1, 1, new HttpConnectionFactory[] {http});
    connector.setHost(host);
    server.addConnector(connector);
    server.setHandler((Handler) context);
    server.start();
    return connector.getLocalPort();
  }
}
