// Serves reflection for the .proto files of a folder on loopback, and prints its port: server.cjs FOLDER CASE FILE
const grpc = require("@grpc/grpc-js");
const { loadSync } = require("@grpc/proto-loader");
const { ReflectionService } = require("@grpc/reflection");

const [folder, fieldCase, file] = process.argv.slice(2);
const server = new grpc.Server();
new ReflectionService(loadSync(file, { includeDirs: [folder], keepCase: fieldCase === "keep" })).addToServer(server);
server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (error, port) => console.log(port));
