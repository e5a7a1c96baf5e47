//! The JSON that CloudWatch, Prometheus and OpenTelemetry wrap their records in.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::error::{FileError, quote};

type Object = Map<String, Value>;

/// Whether an object holds records, rather than being one.
pub fn is_one(object: &Object) -> bool {
    let lists = ["MetricDataResults", "Datapoints", "resourceSpans", "resourceLogs"];
    lists.iter().any(|&list| object.get(list).is_some_and(Value::is_array))
        || object.get("data").is_some_and(|data| data["resultType"].is_string())
        || object.len() <= 4
            && object.get("status").is_some_and(|status| status == "error")
            && ["errorType", "error"].iter().all(|&key| object.contains_key(key))
}

/// The records in a document, which may be one itself.
pub fn records(document: Value) -> Result<Vec<Value>, FileError> {
    if !document.as_object().is_some_and(is_one) {
        return Ok(vec![document]);
    }
    if let Some(error) = document["error"].as_str() {
        return Err(FileError::whole(format!("the query failed, with {}", quote(error))));
    }
    if document["NextToken"].is_string() {
        return Err(FileError::whole(
            "this is only one page of the results, as it has a `NextToken`; let the AWS CLI fetch \
             them all",
        ));
    }
    let mut records = cloudwatch(list(&document["MetricDataResults"]))?;
    records.extend(list(&document["Datapoints"]).iter().cloned());
    records.extend(prometheus(&document["data"])?);
    records.extend(open_telemetry(&document, ["resourceSpans", "scopeSpans", "spans"]));
    records.extend(open_telemetry(&document, ["resourceLogs", "scopeLogs", "logRecords"]));
    Ok(records)
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A record for each time, from the time, the series' name and the figure of each point.
fn by_time<'a>(points: impl Iterator<Item = (&'a Value, String, &'a Value)>) -> Vec<Value> {
    let mut records = BTreeMap::new();
    for (time, series, figure) in points {
        records.entry(time.to_string()).or_insert_with(|| json!({ "time": time }))[series] =
            figure.clone();
    }
    records.into_values().collect()
}

/// `aws cloudwatch get-metric-data`. A series that spans pages comes once for each, with one id.
fn cloudwatch(results: &[Value]) -> Result<Vec<Value>, FileError> {
    let name = |series: &Value| {
        let is_shared =
            |other: &Value| other["Label"] == series["Label"] && other["Id"] != series["Id"];
        let label = series["Label"].as_str().filter(|_| !results.iter().any(is_shared));
        label.or(series["Id"].as_str()).unwrap_or("value").to_owned()
    };
    let mut points = Vec::new();
    for (index, series) in results.iter().enumerate() {
        let (times, figures) = (list(&series["Timestamps"]), list(&series["Values"]));
        let is_last_page = results[index + 1..].iter().all(|later| later["Id"] != series["Id"]);
        let has_failed = series["StatusCode"].as_str().is_some_and(|code| code != "Complete");
        let name = name(series);
        if times.len() != figures.len() || is_last_page && has_failed {
            let name = quote(&name);
            return Err(FileError::whole(format!(
                "the series {name} is not complete; fetch it again"
            )));
        }
        points.extend(times.iter().zip(figures).map(|(time, figure)| (time, name.clone(), figure)));
    }
    Ok(by_time(points.into_iter()))
}

/// The `data` of Prometheus's `/api/v1/query_range`. A series is named as Prometheus shows it.
fn prometheus(data: &Value) -> Result<Vec<Value>, FileError> {
    if data["resultType"].as_str().is_some_and(|kind| kind != "matrix") {
        return Err(FileError::whole(
            "this is Prometheus's answer for one instant; ask /api/v1/query_range instead",
        ));
    }
    let name = |metric: &Value| {
        let labels = metric.as_object().into_iter().flatten().filter(|(key, _)| *key != "__name__");
        let labels: Vec<_> = labels.map(|(key, value)| format!("{key}={value}")).collect();
        match (metric["__name__"].as_str(), labels.is_empty()) {
            (name, true) => name.unwrap_or("value").to_owned(),
            (name, false) => format!("{}{{{}}}", name.unwrap_or(""), labels.join(",")),
        }
    };
    Ok(by_time(list(&data["result"]).iter().flat_map(|series| {
        let name = name(&series["metric"]);
        list(&series["values"]).iter().map(move |point| (&point[0], name.clone(), &point[1]))
    })))
}

/// OTLP's spans or log records, with each list of attributes as an object.
fn open_telemetry(document: &Value, [resources, scopes, items]: [&str; 3]) -> Vec<Value> {
    let attributes = |owner: &Value| -> Value {
        let pair = |pair: &Value| {
            let value = pair["value"].as_object()?.values().next()?;
            Some((pair["key"].as_str()?.to_owned(), value.clone()))
        };
        list(&owner["attributes"]).iter().filter_map(pair).collect()
    };
    let mut records = Vec::new();
    for resource in list(&document[resources]) {
        let all = list(&resource[scopes]).iter().flat_map(|scope| list(&scope[items]));
        // Kind 4 is a producer's span. It has the message's id, but is no attempt.
        for item in all.filter(|item| item.is_object() && item["kind"] != 4) {
            let mut record = item.clone();
            record["attributes"] = attributes(item);
            record["resource"] = attributes(&resource["resource"]);
            if items == "spans" && item["status"]["code"].is_null() {
                record["status"] = json!({ "code": 0 });
            }
            records.push(record);
        }
    }
    records
}
