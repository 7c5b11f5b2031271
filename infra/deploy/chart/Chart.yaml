apiVersion: v2
name: fashiondna
description: FashionDNA's services, on your own Kafka, Milvus and S3.
version: 0.1.0
