package dev.lockstep.source.internal.transform;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.source.internal.connector.Section;
import dev.lockstep.table.TableName;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RouteTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          shop_1.orders_1                 ; lake.orders  ;       ; false
          shop_1.orders_\\.*              ; lake.orders  ;       ; true
          shop_1.orders_\\.*              ; lake.orders  ; false ; false
          shop_1.orders_1                 ; lake.orders  ; true  ; true
          shop_1.orders_(1|2)             ; lake.orders  ;       ; true
          shop_1.orders_1, shop_1.old     ; lake.orders  ;       ; true
          \\.*.orders_1                   ; lake.orders  ;       ; true
          shop_1.\\.*                     ; lake.<>      ;       ; false
          shop_\\d+.\\.*                  ; lake.<>      ;       ; true
          \\.*.\\.*                       ; lake.<>      ;       ; false
          shop_1.(\\.*)_[0-9(]+           ; lake.$1      ;       ; true
          (shop_(\\d)).(\\.*)             ; $1.$3        ;       ; false
          shop_(\\d).(?:orders_)(\\d)     ; lake.t$1_$2  ;       ; false
          shop_(\\d).(?:orders_)(\\d)     ; lake.t$2     ;       ; true
          """)
  void itMergesTheTablesThatItsTargetCannotTellApart(
      String source, String sink, String shards, boolean merges) {
    Route route = route(source, sink, shards);
    assertThat(route.merges(TableName.parse("shop_1.orders_1"), List.of(route))).isEqualTo(merges);
  }

  @Test
  void routesToOneTableMerge() {
    List<Route> routes =
        List.of(
            route("a.t", "lake.t", null),
            route("b.t", "lake.t", null),
            route("a.t", "lake.u", null));
    assertThat(routes)
        .map(route -> route.merges(TableName.parse(route.source()), routes))
        .containsExactly(true, true, false);
  }

  private static Route route(String source, String sink, String shards) {
    Map<String, Section.Setting> keys = new HashMap<>();
    keys.put("source-table", new Section.Setting(source, ""));
    keys.put("sink-table", new Section.Setting(sink, ""));
    if (sink.contains("<>")) {
      keys.put("replace-symbol", new Section.Setting("<>", ""));
    }
    if (shards != null) {
      keys.put("shards", new Section.Setting(shards, ""));
    }
    return Route.parse(new Section("", keys));
  }
}
