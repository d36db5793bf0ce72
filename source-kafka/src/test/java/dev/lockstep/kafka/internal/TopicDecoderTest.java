package dev.lockstep.kafka.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Lists;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Records that the connectors in the tests do not send. */
class TopicDecoderTest {
  private static final String ID = "{'field':'id','type':'int32'}";
  private static final String SOURCE =
      "'source':{'connector':'postgresql','name':'p','schema':'s','table':'t','lsn':7}";

  private final TopicDecoder decoder =
      new TopicDecoder(
          Settings.debezium(
              true,
              true,
              table -> !table.table().equals("skipped"),
              table ->
                  Optional.of(RowType.of(new LogicalType[] {new IntType()}, new String[] {"id"}))));

  /** The fields are as Debezium's manual has them. */
  @Test
  void readsSqlServersEvents() throws IOException {
    Event event =
        decode(
            "p.shop.dbo.t",
            framed(
                ID
                    + ",{'field':'at','type':'int64','name':'io.debezium.time.NanoTimestamp'},{'field':'zoned','type':'string','name':'io.debezium.time.ZonedTimestamp'}",
                """
                'after':{'id':1,'at':1529507596945104100,'zoned':'2018-06-20T15:13:16.9451041+02:00'},'op':'c',
                'source':{'connector':'sqlserver','name':'p','db':'shop','schema':'dbo','table':'t','ts_ms':5,
                  'change_lsn':'00000027:00000758:0003','commit_lsn':'00000027:00000758:0005','event_serial_no':1},
                'transaction':{'id':'00000027:00000758:0005','total_order':4,'data_collection_order':2}\
                """));

    assertThat(event.table()).isEqualTo(new TableName("dbo", "t"));
    assertThat(event.transaction()).isEqualTo("00000027:00000758:0005");
    assertThat(event.ordinal()).isEqualTo(2);
    assertThat(event.origin().place())
        .isEqualTo(new Place("00000027:00000758:000500000027:00000758:0003", 0, 1));
    assertThat(cellsOf(event))
        .containsExactly("1", "2018-06-20 15:13:16.9451041", "2018-06-20 13:13:16.9451041");
    assertThat(typesOf(event)).containsExactly("INT", "TIMESTAMP(9)", "TIMESTAMP_LTZ(9)");
  }

  /** The same. */
  @Test
  void readsOraclesEvents() throws IOException {
    Event event =
        decode(
            "p.HR.T",
            framed(
                ID
                    + """
                    ,{'field':'N','type':'struct','name':'io.debezium.data.VariableScaleDecimal'},{'field':'DOC','type':'string'},
                    {'field':'TENS','type':'bytes','name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'-1','connect.decimal.precision':'20'}}\
                    """,
                """
                'after':{'id':1,'N':{'scale':2,'value':'BNI='},'DOC':'unavailable','TENS':'/w=='},'op':'u',
                'source':{'connector':'oracle','name':'p','db':'PDB','schema':'HR','table':'T','scn':'2125544','ssn':0},
                'transaction':{'id':'5.6.641','total_order':1,'data_collection_order':1}\
                """));

    assertThat(event.transaction()).isEqualTo("5.6.641");
    assertThat(event.origin().place().offset()).isEqualTo(2_125_544);
    assertThat(cellsOf(event)).containsExactly("1", "12.34", null, "-10");
    assertThat(event.change().omitted().stream()).containsExactly(2);
    assertThat(typesOf(event)).containsExactly("INT", "STRING", "STRING", "DECIMAL(21, 0)");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{%s}",
        " {\n 'schema' : null,\n 'payload' : {%s}\n}",
        "{'payload':{%s},'schema':{'fields':[{'field':'after','fields':[" + ID + "]}]}}"
      })
  void thePayloadMayBeFramedInAnyWay(String frame) throws IOException {
    for (int id = 1; id <= 2; id++) {
      assertThat(
              cellsOf(
                  decode("p.s.t", frame.formatted("'op':'c','after':{'id':" + id + "}," + SOURCE))))
          .containsExactly("" + id);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "p.s.t     | hunter2                                             | value.converter=",
        "p.s.t     | ['hunter2']                                         | value.converter=",
        "p.s.t     | {'id':'hunter2'}                                    | ExtractNewRecordState",
        "p.s.t     | {'op':'d','after':{'id':1},%s}                      | lacks its row",
        "p.s.t     | {'op':'x','after':{'id':1},%s}                      | 'op' that is not known",
        "p.s.t     | {'op':'c','after':{'id':1,'pin':'hunter2'},%s}      | no column 'pin'",
        "p.s.other | {'op':'c','after':{'id':1},%s}                      | transforms that route"
      })
  void aRecordThatIsNoEventIsNamedAndNotQuoted(String topic, String value, String finding) {
    assertThatThrownBy(() -> decode(topic, value.formatted(SOURCE)))
        .isInstanceOf(LockstepException.class)
        .hasMessageContaining(finding)
        .hasMessageNotContaining("hunter2")
        .hasNoCause();
  }

  @Test
  void aTableThatIsNotSelectedGivesNothing() throws IOException {
    assertThat(
            decode(
                "p.s.t", "{'op':'c','after':{'id':1}," + SOURCE.replace("'t'", "'skipped'") + "}"))
        .isNull();
  }

  private Event decode(String topic, String value) throws IOException {
    return decoder.decode(
        new ConsumerRecord<>(
            topic, 0, 0, "{\"id\":1}".getBytes(UTF_8), value.replace('\'', '"').getBytes(UTF_8)));
  }

  private static String framed(String fields, String payload) {
    return "{'schema':{'fields':[{'field':'after','fields':[%s]}]},'payload':{%s}}"
        .formatted(fields, payload);
  }

  private static List<String> cellsOf(Event event) {
    return Arrays.stream(event.change().after())
        .map(cell -> cell == null ? null : new String(cell, UTF_8))
        .toList();
  }

  private static List<String> typesOf(Event event) {
    return event.change().layout().fields().stream()
        .map(field -> field.type().asSummaryString())
        .toList();
  }

  @Test
  void aStencilReadsEachValueAsAParserDoes() throws IOException {
    List<String> values =
        List.of(
            "null",
            "true",
            "-0.0",
            "1E+9",
            "12",
            "\"\"",
            "\"null\"",
            "\"a,}\"",
            "\"é😀\"",
            "\"\\\"\\\\\"",
            "\"\\u0041\\n\"",
            "[]",
            "[1,\"]\",null]",
            "{\"a\":{\"b\":\"}\"}}");
    String frame = "{\"a\":%s, \"b\" : %s\n}";
    for (List<String> example : Lists.cartesianProduct(values, values)) {
      Stencil stencil =
          new Stencil(frame.formatted(example.toArray()).getBytes(UTF_8), path -> true);
      for (String value : values) {
        byte[] record = frame.formatted(value, value).getBytes(UTF_8);
        assertThat(stencil.fits(record)).as("%s after %s", value, example).isTrue();
        String expected =
            value.startsWith("\"")
                ? Json.MAPPER.readTree(value).asText()
                : value.replaceFirst("^null$", "");
        assertThat(List.of(stencil.text(0), stencil.text(1))).containsOnly(expected);
        assertThat(stencil.fits(ArrayUtils.add(record, (byte) '}'))).isFalse();
        assertThat(stencil.fits(Arrays.copyOf(record, record.length - 1))).isFalse();
        assertThat(stencil.fits(frame.formatted(value, value + ",\"c\":1").getBytes(UTF_8)))
            .isFalse();
      }
    }
  }
}
