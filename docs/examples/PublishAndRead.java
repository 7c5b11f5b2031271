// Publishes an event and prints its article's embedding record, with Kafka's own client.
// Usage: java -cp 'kafka-clients.jar:slf4j-api.jar' PublishAndRead.java BROKER ARTICLE_ID EVENT_JSON

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

public class PublishAndRead {
    public static void main(String[] args) throws Exception {
        String broker = args[0], articleId = args[1], event = args[2];

        Map<String, Object> publishing = Map.of("bootstrap.servers", broker);
        try (var producer = new KafkaProducer<>(publishing, new StringSerializer(), new StringSerializer())) {
            producer.send(new ProducerRecord<>("fashiondna.onboarding", event)).get();
        }

        Map<String, Object> reading = Map.of(
            "bootstrap.servers", broker,
            "group.id", "example-" + UUID.randomUUID(),
            "auto.offset.reset", "earliest",
            "enable.auto.commit", false,
            // Java's default also shows the records of aborted transactions.
            "isolation.level", "read_committed");
        try (var consumer = new KafkaConsumer<>(reading, new StringDeserializer(), new StringDeserializer())) {
            consumer.subscribe(List.of("fashiondna.embeddings.starter"));
            long deadline = System.currentTimeMillis() + 60_000;
            while (System.currentTimeMillis() < deadline) {
                for (var record : consumer.poll(Duration.ofMillis(200))) {
                    // A null value is a withdrawal.
                    if (articleId.equals(record.key()) && record.value() != null) {
                        System.out.println(record.value());
                        return;
                    }
                }
            }
        }
        throw new IllegalStateException("No embedding came. `fashiondna dead-letters list` may say why.");
    }
}
